import shutil

import pytest
from readers.cohort_files import genotypes, names, read, record, refusal, run, shown, vcf, write


@pytest.fixture
def edited(formats, tmp_path):
    """Copy a fileset, change one of its files, and return that file."""

    def edit(name, change):
        for path in formats.glob(name.split(".")[0] + ".*"):
            shutil.copy(path, tmp_path)
        return write(tmp_path / name, change((formats / name).read_bytes()))

    return edit


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("one.fam", bytes.rstrip),
        ("one.fam", lambda text: text + b"\n \n"),
        ("one.fam", lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")),
        ("one.fam", lambda text: text.replace(b" 0 0 0 ", b" 0 0 NA ")),
        ("one.bim", lambda text: text.replace(b"\t", b"  ")),
        ("one.bim", lambda text: text.replace(b"\t0\t", b"\t").rstrip()),
        ("one.bim", lambda text: text.replace(b"\t10000\t", b"\t1e+04\t").lower()),
        ("ped.map", lambda text: text.replace(b"\t0\t", b" ")),
    ],
)
def test_text_members_as_other_programs_write_them(formats, edited, name, change):
    dataset, expected = read(edited(name, change)), read(formats / "one.bed")
    assert (dataset.checksum(), dataset.factors) == (expected.checksum(), expected.factors)


def without_last_line(text):
    return b"".join(text.splitlines(True)[:-1])


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("one.bed", lambda data: data + b"\0" * 16, "has 403 bytes, but the 24 variants"),
        ("one.bed", lambda data: data[:-1], "need 387"),
        ("one.bed", lambda data: data[:2] + b"\0" + data[3:], "sample-major"),
        ("one.bed", lambda data: b"chr1\t1\t100\n", "--regions-file"),
        ("one.bim", without_last_line, "23 variants"),
        ("one.fam", without_last_line, "60 samples"),
        ("one.fam", lambda text: text.replace(b"s7 s7", b"s7 s 7"), "one.fam, line 8"),
        ("pgen.pvar", without_last_line, "23 variants"),
        ("pgen.psam", without_last_line, "60 samples"),
        ("ped.map", without_last_line, "23 variants"),
    ],
)
def test_members_that_do_not_fit_are_refused(edited, name, change, cause):
    assert cause in refusal(edited(name, change))


def test_a_fam_that_lost_a_line_is_refused_though_the_size_fits(formats, tmp_path):
    write(tmp_path / "drop.txt", "s0 s0\n")
    run(tmp_path, f"plink1.9 --memory 256 --bfile {formats}/one --remove drop.txt --make-bed --out sixty")
    write(tmp_path / "sixty.fam", without_last_line((tmp_path / "sixty.fam").read_bytes()))
    assert "more than the 59 samples" in refusal(tmp_path / "sixty.bed")


def test_psam_columns_go_by_name(formats, cohort, edited):
    rows = "".join(f"{own}\t{status + 1}\tNA\t0\n" for own, status in zip(cohort.ids, cohort.status, strict=True))
    psam = edited("pgen.psam", lambda _: "##note\n#IID\tasthma\tSEX\tPAT\n" + rows)
    dataset = read(psam)
    assert (dataset.phenotype.name, dataset.checksum()) == ("asthma", read(formats / "one.bed").checksum())


@pytest.mark.parametrize("modifier", ["", "vzs"])
def test_pgen_leaves_out_what_vcf_does(tmp_path, modifier):
    records = [
        record("0/0 0/2 1/2 0/1", pos=1, alt="G,T"),
        record("0/0 0/1 1/1 0/0", pos=2, filter="low"),
        record("1/1 ./. 0/1 0/0", pos=3, filter="PASS"),
    ]
    path = write(tmp_path / "a.vcf", vcf(*records))
    run(tmp_path, f"plink2 --memory 1024 --vcf a.vcf --make-pgen {modifier} --out a")
    dataset, expected = genotypes(tmp_path / "a.pgen"), genotypes(path)
    assert shown(dataset, "1:3:A:G") == ["GG", None, "AG", "AA"]
    assert (dataset.factors, dataset.account.variants) == (expected.factors, expected.account.variants)


def test_ped_alleles_may_be_numbers_missing_or_too_many(tmp_path):
    write(tmp_path / "a.map", "1 numbered 0 1\n1 three 0 2\n1 unmapped 0 -3\n")
    rows = ["1 1 A A A A", "2 1 A C A C", "0 0 G G C C", "0 2 A A A A"]
    dataset = genotypes(write(tmp_path / "a.ped", "".join(f"f {at} 0 0 0 1 {row}\n" for at, row in enumerate(rows))))
    assert (names(dataset), shown(dataset, "numbered")) == (["numbered"], ["1/1", "1/2", None, None])
    assert dataset.account.variants.left_out == {"more than two alleles": 1, "negative position": 1}


def test_raw_dosages_are_refused_with_their_cell(tmp_path):
    text = "FID IID PAT MAT SEX PHENOTYPE rs1_A\nf a 0 0 0 1 0\nf b 0 0 0 2 1.37\n"
    assert "line 3, column 'rs1_A': '1.37'" in refusal(write(tmp_path / "a.raw", text))


def test_zero_beside_one_and_two_is_a_missing_status(edited):
    dataset = read(edited("one.fam", lambda text: b"s0 s0 0 0 0 0\ns1 s1 0 0 0 -9\n" + text.split(b"\n", 2)[2]))
    assert (dataset.phenotype.case, dataset.account.samples.left_out) == ("2", {"no phenotype": 2})


def test_named_parents_bring_a_warning(formats, edited):
    assert not read(formats / "one.bed").account.warnings
    (warning,) = read(edited("one.fam", lambda text: text.replace(b"s7 s7 0 0", b"s7 s7 s1 s2"))).account.warnings
    assert "Parents are named for 1 of the samples. --kinship looks for relatives" in warning


def test_a_prefix_of_two_filesets_is_ambiguous(formats, tmp_path):
    for name in ("one.bed", "one.bim", "one.fam", "ped.ped", "ped.map"):
        shutil.copy(formats / name, tmp_path / f"a.{name[-3:]}")
    assert "bed or ped" in refusal(tmp_path / "a")
    assert read(tmp_path / "a", format="ped").account.reader == "ped"


def test_plinks_simulated_alleles_differ_only_in_case(tmp_path):
    write(tmp_path / "model.txt", "3 snp 0.3 0.4 1 1\n")
    simulate = "--seed 1 --simulate model.txt --simulate-ncases 20 --simulate-ncontrols 20 --make-bed"
    for step in (simulate, "--bfile a --recode", "--bfile a --recode A include-alt", "--bfile a --recode vcf"):
        run(tmp_path, f"plink1.9 --memory 256 {step} --out a")
    calls = [shown(genotypes(tmp_path / f"a.{suffix}"), "snp_0") for suffix in ("bed", "ped", "raw", "vcf")]
    assert set(calls[0]) == {"DD", "Dd", "dd"}
    assert calls == calls[:1] * 4


def test_none_is_a_missing_category_in_a_psam(cohort, edited):
    rows = [f"{own}\t{1 + at % 2}\t{'north' if at else 'NONE'}\n" for at, own in enumerate(cohort.ids)]
    dataset = read(edited("pgen.psam", lambda _: "#IID\till\tsite\n" + "".join(rows)), strata="site")
    assert (dataset.strata.levels, dataset.account.samples.left_out) == (("north",), {"no site": 1})


@pytest.mark.parametrize("name", ["one.fam", "one.bim", "pgen.psam", "pgen.pvar", "ped.ped", "ped.map"])
def test_comment_lines_are_skipped(formats, edited, name):
    path = edited(name, lambda text: b"# made in the lab\n" + text)
    assert read(path).checksum() == read(formats / "one.bed").checksum()


@pytest.mark.parametrize("name", ["one.bim", "pgen.psam", "ped.map"])
def test_further_fields_are_ignored(formats, edited, name):
    def widen(text):
        return b"".join(line + (b"\n" if line.startswith(b"#") else b"\tnote\n") for line in text.splitlines())

    assert read(edited(name, widen)).checksum() == read(formats / "one.bed").checksum()


def test_two_samples_of_one_person_are_told_apart_by_sid(edited):
    rows = "".join(f"p{at // 2}\t{'ab'[at % 2]}\t{1 + at % 2}\n" for at in range(61))
    dataset = read(edited("pgen.psam", lambda _: f"#IID\tSID\tstatus\n{rows}".encode()))
    assert (dataset.sample_ids[:2], dataset.sample_ids[-1]) == (["p0_a", "p0_b"], "p30")
    assert "60 samples share their person" in dataset.account.warnings[0]


@pytest.mark.parametrize("name", ["a", "a.pgen", "a.bim"])
def test_a_pgen_with_a_bim_and_fam(formats, tmp_path, name):
    run(tmp_path, f"plink2 --memory 1024 --threads 1 --bfile {formats}/two --make-bpgen --out a")
    assert read(tmp_path / name).checksum() == read(formats / "one.bed").checksum()


def test_minus_nine_is_always_missing_in_plink_s_own_files(edited):
    rows = "".join(f"s{at} s{at} 0 0 0 {at - 30}\n" for at in range(61))
    values = read(edited("one.fam", lambda _: rows.encode())).phenotype.values
    assert values.tolist() == [value for value in range(-30, 31) if value != -9]


def test_a_space_in_every_id_is_no_further_field(edited):
    assert "a space in an ID" in refusal(edited("one.bim", lambda text: text.replace(b"rs", b"SNP ")))
