"""X, Y and MT under their other names, the autosomes that share their numbers, and sex as a cause of false findings."""

import numpy as np
import pytest
from readers.cohort_files import genotypes, lines, names, read, record, refusal, run, vcf, write

import mdr_plugin

COUNT = 300
IDS = [f"s{row}" for row in range(COUNT)]
MALE = np.arange(COUNT) % 2 == 0


def calls_on(random, copies):
    """`copies` are those of males and of females."""
    own = np.where(MALE, *copies)
    calls = np.where(own == 1, 2 * random.binomial(1, 0.4, COUNT), random.binomial(2, 0.4, COUNT))
    return " ".join(np.array(["0/0", "0/1", "1/1", "./."])[np.where(own == 0, 3, calls)])


def cohort(folder, chromosomes, header=""):
    random = np.random.default_rng(1)
    records = [record(calls_on(random, copies), name, id=f"v{name}") for name, copies in chromosomes.items()]
    text = vcf(*records, samples=" ".join(IDS)).replace("#CHROM", header + "#CHROM")
    return write(folder / "a.vcf", text)


def people(folder, **more):
    """The status depends on sex alone."""
    status = np.random.default_rng(2).random(COUNT) < np.where(MALE, 0.85, 0.15)
    columns = {"IID": IDS, "status": status + 1, "sex": np.where(MALE, 1, 2)} | more
    return write(folder / "p.txt", lines([columns, *zip(*columns.values(), strict=True)], " "))


AUTOSOME, X, Y = (2, 2), (1, 2), (1, 0)


@pytest.mark.parametrize("name", ["0X", "0Y", "0M", "chrz", "CM000685.2", "NC_060947.1", "NC_000086.8", "J01415.2"])
def test_other_names_of_the_sex_chromosomes(tmp_path, name):
    assert names(genotypes(cohort(tmp_path, {"1": AUTOSOME, name: AUTOSOME}))) == ["v1"]


@pytest.mark.parametrize("sexed", [False, True])
def test_calls_tell_a_fish_s_chromosome_23_from_a_human_s(tmp_path, sexed):
    pheno = people(tmp_path) if sexed else None
    human = genotypes(cohort(tmp_path, {"1": AUTOSOME, "23": X, "24": Y}), pheno=pheno)
    assert (names(human), human.account.variants.left_out) == (["v1"], {"on X, Y or MT": 2})
    fish = cohort(tmp_path, {"1": AUTOSOME, "23": AUTOSOME, "24": AUTOSOME})
    assert "--autosomes" in refusal(fish, need_phenotype=False, pheno=pheno)
    assert names(genotypes(fish, autosomes=24)) == ["v1", "v23", "v24"]
    assert names(genotypes(fish, autosomes=22)) == ["v1"]


def test_a_file_with_both_23_and_x_has_more_autosomes(tmp_path):
    path = cohort(tmp_path, {"1": AUTOSOME, "23": AUTOSOME, "25": AUTOSOME, "X": X})
    dataset = genotypes(path)
    assert [factor.chromosome for factor in dataset.factors] == ["1", "23", "25"]
    assert dataset.account.variants.left_out == {"on X, Y or MT": 1}
    assert names(genotypes(path, region="23")) == ["v23"]
    assert names(genotypes(cohort(tmp_path, {"1": AUTOSOME, "23": X, "X": X}))) == ["v1"]


def test_the_header_s_number_of_autosomes_is_believed(tmp_path):
    path = cohort(tmp_path, {"1": AUTOSOME, "23": AUTOSOME, "26": AUTOSOME}, "##chrSet=<autosomePairCt=26,X,Y>\n")
    run(tmp_path, "plink2 --memory 1024 --threads 1 --vcf a.vcf --chr-set 26 --make-pgen --out sheep")
    assert names(genotypes(path)) == names(genotypes(tmp_path / "sheep.pgen")) == ["v1", "v23", "v26"]


def test_males_show_x_and_y_in_a_file_that_names_no_chromosome(tmp_path):
    cohort(tmp_path, {"1": AUTOSOME, "2": X, "3": Y})
    write(tmp_path / "sex.txt", lines(zip(IDS, IDS, np.where(MALE, 1, 2), strict=True), " "))
    run(tmp_path, "plink1.9 --memory 256 --vcf a.vcf --update-sex sex.txt --recode A --out a")
    dataset = genotypes(tmp_path / "a.raw")
    assert (names(dataset), dataset.account.variants.left_out) == (["v1"], {"on X, Y or MT": 2})
    assert len(genotypes(tmp_path / "a.raw", keep_sex_chromosomes=True).factors) == 3


@pytest.mark.parametrize("options", [{}, {"strata": "site"}, {"covar_name": "sex"}])
def test_a_status_that_depends_on_sex_alone_is_not_found_on_x(tmp_path, options):
    path, pheno = cohort(tmp_path, {"1": AUTOSOME, "X": X}), people(tmp_path, site=list("aabb" * 75))
    result = mdr_plugin.run(path, pheno=pheno, keep_sex_chromosomes=True, permutations=199, **options)
    assert min(model.p_adjusted for model in result.top) > 0.1
    assert [*result.data.covariates, result.data.strata].count("sex") == 1


def test_samples_of_unknown_sex_are_left_out_with_x_kept_and_none_known_is_a_warning(tmp_path):
    path = cohort(tmp_path, {"1": AUTOSOME, "X": X})
    partly = people(tmp_path, sex=[0, 0, *np.where(MALE, 1, 2)[2:]])
    assert read(path, pheno=partly, keep_sex_chromosomes=True).account.samples.left_out == {"no sex": 2}
    assert read(path, pheno=partly).account.samples.left_out == {}
    unknown = read(path, pheno=people(tmp_path, sex=["NA"] * COUNT), keep_sex_chromosomes=True)
    assert "no column gives the samples' sex" in unknown.account.warnings[0]


def test_a_mouse_s_x_and_males_with_one_copy_counted(tmp_path):
    pheno = people(tmp_path)
    assert names(read(cohort(tmp_path, {"1": AUTOSOME, "19": AUTOSOME, "20": X}), pheno=pheno)) == ["v1", "v19"]
    random = np.random.default_rng(3)
    columns = {"id": IDS, "a": random.binomial(2, 0.5, COUNT), "x": random.binomial(2 - MALE, 0.5)}
    columns["menopause"] = np.where(MALE, "NA", random.integers(0, 2, COUNT).astype(str))
    table = write(tmp_path / "a.csv", lines([columns, *zip(*columns.values(), strict=True)]))
    assert names(read(table, pheno=pheno)) == ["a", "menopause"]


def test_sex_under_another_name_and_in_two_spellings(tmp_path):
    pheno = people(tmp_path, sex=["NA"] * COUNT, genetic_sex=["Male", "F", "m", "female"] * 75)
    strata = read(cohort(tmp_path, {"X": X}), pheno=pheno, keep_sex_chromosomes=True).strata
    assert (strata.name, strata.levels, strata.values.tolist()) == ("genetic_sex", ("female", "male"), MALE.tolist())
