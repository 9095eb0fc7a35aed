import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import mdr_plugin
from mdr_plugin.analysis.preparing import with_kinship
from mdr_plugin.cli import main
from mdr_plugin.core.dataset import Background, Factor, pack, unpack
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.inference.adjustment import null_model
from mdr_plugin.inference.components import with_components
from mdr_plugin.inference.kinship.matrices import OfFile
from mdr_plugin.inference.kinship.reduction import first_few
from mdr_plugin.outputs.regression_methods import inspection_methods
from mdr_plugin.simulation.cohort import Simulator
from mdr_plugin.simulation.design import Design

CONFOUNDED = {"cases": 200, "variants": 300, "population_share": 0.4, "population_odds_ratio": 6}
COHORT = [
    *("--cases", "200", "--variants", "300", "--population-share", "0.4", "--population-odds-ratio", "6"),
    *("--model", "xor", "--allele-frequency", "0.5", "--odds-ratio", "5", "--chromosomes", "3", "--missing", "0.01"),
]
QUICK = {"permutations": 59, "validation": "none", "kinship": "none", "threads": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a cohort `c`, its replication `r`, and a list of the planted pair with some other variants."""
    folder = tmp_path_factory.mktemp("components")
    for name, options in (("c", []), ("r", ["--seed", "2", "--id-prefix", "R"])):
        assert main(["simulate", *COHORT, *options, "--format", "plink", "--out", folder / name]) == 0
    (folder / "some.txt").write_text("\n".join([*planted(folder), *(f"snp{number}" for number in range(1, 9))]))
    return folder


@pytest.fixture(scope="module")
def result(folder):
    return mdr_plugin.run(folder / "c.bed", extract=folder / "some.txt", pcs=2, **QUICK)


def planted(folder):
    return set(json.loads((folder / "c.truth.json").read_text())["models"][0]["factors"])


def values(dataset):
    return np.array([covariate.values for covariate in dataset.covariates])


def with_few_searched(dataset):
    rest = Background(dataset.factors[15:], dataset.packed[15:])
    return replace(dataset, factors=dataset.factors[:15], packed=dataset.packed[:15], background=rest)


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
def test_the_components_of_ancestry_are_those_of_plink(tmp_path):
    from bed_reader import to_bed

    random, populations = np.random.default_rng(1), np.repeat([0, 1, 2], [150, 90, 60])
    calls = random.binomial(2, random.uniform(0.3, 0.7, (3, 600))[populations]).astype(np.int8)
    calls[random.random(calls.shape) < 0.01] = -127
    to_bed(tmp_path / "c.bed", calls, {"pheno": ["1", "2"] * 150, "chromosome": ["1"] * 600})
    command = "plink2 --bfile c --pca 2 meanimpute --memory 700 --threads 1"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    theirs = np.loadtxt(tmp_path / "plink2.eigenvec", usecols=(-2, -1)).T
    ours = values(mdr_plugin.read(tmp_path / "c.bed", pcs=2))
    # PLINK scales a variant by its variance in Hardy-Weinberg equilibrium, and we by the observed one.
    assert np.abs(np.corrcoef(ours, theirs).diagonal(2)).min() > 0.999
    assert ours.std(1) == pytest.approx(1, abs=1e-3)
    assert (ours.max(1) >= -ours.min(1)).all()


@pytest.mark.parametrize(("samples", "rank"), [(12, 50), (60, 50), (300, 20), (300, 500)])
def test_the_solver_agrees_with_a_whole_decomposition(samples, rank):
    scores = np.random.default_rng(1).normal(size=(samples, rank)) * np.r_[4, 3, np.ones(rank - 2)]
    matrix = scores @ scores.T / np.square(scores).sum(1).mean()
    (sizes, axes), (true_sizes, true_axes) = first_few(OfFile(matrix), 2), np.linalg.eigh(matrix)
    assert sizes == pytest.approx(true_sizes[:-3:-1])
    assert np.abs(axes @ true_axes[:, :-3:-1]) == pytest.approx(np.eye(2), abs=1e-5)


def test_the_values_do_not_depend_on_the_format_or_the_selection(folder, tmp_path):
    whole = mdr_plugin.read(folder / "c.bed", pcs=5)
    assert main(["simulate", *COHORT, "--format", "vcf", "--out", tmp_path / "c"]) == 0
    vcf = mdr_plugin.read(tmp_path / "c.vcf.gz", pheno=tmp_path / "c.pheno.tsv", pcs=5)
    assert vcf.checksum() == whole.checksum()
    some = mdr_plugin.read(folder / "c.bed", region="2", pcs=5)
    calls = unpack(whole.packed, 400).T
    flipped = np.where(calls > 2, np.nan, 2.0 - calls)
    array = mdr_plugin.wrap(flipped, whole.phenotype.values, names=[one.name for one in whole.factors], pcs=5)
    assert values(some).tobytes() == values(array).tobytes() == values(whole).tobytes()


def test_ancestry_misleads_the_plain_test_and_not_the_adjusted_one():
    simulator = Simulator(Design(model="null", **CONFOUNDED))
    cohorts = [with_few_searched(simulator.draw(seed, new_variants=True).dataset) for seed in range(20)]
    plain, adjusted = (
        [mdr_plugin.run(cohort, **QUICK).verdict for cohort in some]
        for some in (cohorts[:8], [with_components(cohort, 2) for cohort in cohorts])
    )
    assert sum(verdict.significant for verdict in plain) >= 7
    assert sum(verdict.significant for verdict in adjusted) <= 3
    # The smaller of two orders' p-values, doubled, averages about 0.7.
    assert 0.5 < np.mean([verdict.p_adjusted for verdict in adjusted]) < 0.85


def test_a_planted_pair_is_found_and_the_components_are_reported(folder, result):
    assert (result.verdict.significant, set(result.verdict.factors)) == (True, planted(folder))
    assert (result.data.covariates, result.account.options["pcs"]) == (["PC1", "PC2"], 2)
    assert sum(note.startswith("Added 2 principal components of 2") for note in result.account.notes) == 1
    assert not result.account.warnings
    assert inspection_methods(result).sentences[0].startswith("PC1 and PC2 were the first 2 principal components")


def test_parts_and_a_pack_equal_one_run(folder, result, tmp_path, capsys):
    method = [word for name, value in QUICK.items() for word in (f"--{name}", str(value))]
    files, packed = [folder / "c.bed", "--extract", folder / "some.txt"], tmp_path / "c.mdrpack"
    assert main(["pack", *files, "--pcs", "2", *method, "--out", tmp_path / "c"]) == 0
    for part, source in (("1", files), ("2", [packed])):
        assert main(["run", *source, "--pcs", "2", *method, "--part", f"{part}/2", "--out", tmp_path / part]) == 0
    assert main(["merge", *sorted(tmp_path.glob("*part")), "--out", tmp_path / "merged"]) == 0
    for other in (mdr_plugin.load(tmp_path / "merged.json"), mdr_plugin.run(packed, **QUICK)):
        assert (other.data, other.top, other.account.notes) == (result.data, result.top, result.account.notes)
    assert main(["run", packed, "--pcs", "3", "--out", tmp_path / "three"]) == 2
    assert "not packed with this --pcs, but with 2" in capsys.readouterr().err


def test_a_replication_computes_its_own_components(folder, result, tmp_path):
    cohort = mdr_plugin.read(folder / "r.bed", pcs=2)
    columns = zip(cohort.sample_ids, cohort.phenotype.values, *values(cohort), strict=True)
    rows = [("IID", "status", "PC1", "PC2"), *columns]
    (tmp_path / "own.tsv").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    given = mdr_plugin.predict(result, folder / "r.bed", pheno=tmp_path / "own.tsv", kinship="none").replication
    assert (given.adjusted_for, given.p_value < 1e-6) == (["PC1", "PC2"], True)
    for pheno in (folder / "r.pheno.tsv", tmp_path / "own.tsv"):
        computed = mdr_plugin.predict(result, folder / "r.bed", pheno=pheno, pcs=2, kinship="none")
        assert (computed.replication, computed.warnings) == (given, [])
    with pytest.raises(UsageError, match="your column PC1 is in use"):
        mdr_plugin.read(folder / "r.bed", covar=tmp_path / "own.tsv", covar_name="PC1", pcs=2)


def test_a_cohort_that_is_read_twice_is_tested_on_the_components_of_everyone(tmp_path):
    siblings = ["--sibship-size", "4", "--family-share", "0.9", "--format", "plink"]
    assert main(["simulate", *COHORT, *siblings, "--out", tmp_path / "c"]) == 0
    (tmp_path / "half.txt").write_text("".join(f"S{number}\n" for number in range(1, 401, 2)))
    (tmp_path / "pair.txt").write_text("\n".join(planted(tmp_path)))
    bed, half = tmp_path / "c.bed", tmp_path / "half.txt"
    found = mdr_plugin.run(bed, keep=half, extract=tmp_path / "pair.txt", pcs=1, **QUICK)
    twice, once = (
        mdr_plugin.predict(found, bed, order=2, pcs=1, **more).replication for more in ({"remove": half}, {})
    )
    assert (twice.conditional_on, twice.adjusted_for) == (200, ["PC1"])
    assert (twice.p_value, twice.effect) == (once.p_value, once.effect)


def test_the_mixed_model_does_not_add_a_component_again():
    """Its own differs by the variant that thinning drops, so the two together would hold that variant."""
    cohort = Simulator(Design(model="null", sibship_size=4, family_share=0.9, **CONFOUNDED)).draw(1)
    dataset, twin = cohort.dataset, int(np.ptp(cohort.frequencies[:100], axis=1).argmax())
    dataset.packed[twin + 1] = dataset.packed[twin]
    recorded = replace(dataset, account=replace(dataset.account, options={"pcs": 1}))
    alone, adjusted = (with_kinship(one, "auto") for one in (dataset, with_components(recorded, 1)))
    terms = np.array([np.ones(400), *null_model(adjusted).terms()]).T
    left, by_component = (np.linalg.lstsq(some, dataset.calls(twin))[1] for some in (terms, terms[:, :2]))
    assert left == pytest.approx(by_component, rel=0.02)
    assert (alone.relatedness.axes, adjusted.relatedness.axes, adjusted.relatedness.finding) == (1, 0, "allowed for")


def in_linkage(regions, size, unlinked, flips):
    """Return a cohort with regions whose variants each copy one genotype, but for a share of `flips`."""
    random = np.random.default_rng(1)
    calls = random.binomial(2, 0.4, (regions * size + unlinked, 400)).astype(np.uint8)
    copies = calls[: regions * size : size].repeat(size, axis=0)
    np.copyto(calls[: len(copies)], copies, where=random.random(copies.shape) > flips)
    factors = [
        Factor(
            f"v{at}",
            ("0", "1", "2"),
            chromosome="1",
            position=at // size * 10**7 + at if at < len(copies) else at * 10**7,
        )
        for at in range(len(calls))
    ]
    return replace(Simulator(Design(cases=200)).draw(1).dataset, factors=factors, packed=pack(calls))


def test_close_linkage_is_thinned_away_and_what_is_left_of_it_is_named():
    thinned = with_components(in_linkage(1, 60, 300, flips=0.1), 2).account
    assert ("of 301 variants" in thinned.notes[0], thinned.warnings) == (True, [])
    [warning] = with_components(in_linkage(1, 60, 300, flips=0.6), 2).account.warnings
    assert "unevenly on the genome: PC1." in warning


def test_a_few_genes_are_refused():
    with pytest.raises(
        InputError, match=r"needs 200 common autosomal variants that are not in LD, but there are 2\d\."
    ):
        with_components(in_linkage(20, 30, 0, flips=0.1), 2)
    with pytest.raises(InputError, match="only 20 of its megabases"):
        with_components(in_linkage(20, 50, 0, flips=0.46), 2)


@pytest.mark.parametrize(
    ("count", "message"),
    [
        (-1, "from 1 to 100"),
        (101, "from 1 to 100"),
        (41, "needs 410 samples"),
        (20, "needs 500 common.*ask for up to 1"),
    ],
)
def test_too_many_components_are_refused(folder, count, message):
    with pytest.raises((InputError, UsageError), match=message):
        mdr_plugin.read(folder / "c.bed", pcs=count)
