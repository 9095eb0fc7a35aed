"""One imputed cohort, and the calls that its dosages plainly give."""

import numpy as np
from readers.cohort_files import lines, record, run, vcf, write

PLINK = "plink2 --memory 1024 --threads 1"
FURTHER_FIELDS = "".join(
    f'##FORMAT=<ID={key},Number=.,Type={kind},Description="">\n'
    for key, kind in (("GP", "Float"), ("HDS", "Float"), ("FT", "String"))
)
EXPORTS = {
    "v11": "--export bgen-1.1",
    "v12": "--export bgen-1.2",
    "v13": "--export bgen-1.3 sample-v2",
    "first": "--export bgen-1.2 ref-first",
    "bits8": "--export bgen-1.2 bits=8",
    "ds": "--export vcf vcf-dosage=DS",
    "gp": "--export vcf bgz vcf-dosage=GP",
    "hds": "--export vcf vcf-dosage=HDS",
    "force": "--export vcf vcf-dosage=DS-force",
    "only": "--chr 1,2 --export vcf vcf-dosage=DS-only",
    "binary": "--export bcf vcf-dosage=DS",
    "mixed": "--make-bpgen",
    "counts": "--chr 1,2 --export A include-alt",
}


def imputed_vcf(*records, samples="a b c d"):
    return vcf(*records, samples=samples).replace("#CHROM", FURTHER_FIELDS + "#CHROM")


class Imputed:
    """150 samples and 16 variants, in thousandths of a copy. rs3 is genotyped, rs5 poor, rs7 phased and rs15 on X."""

    def __init__(self):
        random = np.random.default_rng(11)
        self.ids, self.names = [f"s{row}" for row in range(150)], [f"rs{row}" for row in range(16)]
        self.male = random.random(150) < 0.5
        calls = random.binomial(2, random.uniform(0.25, 0.75, (16, 1)), (16, 150))
        self.status = (random.random(150) < np.where((calls[0] + calls[1]) % 2, 0.8, 0.2)).astype(int)
        self.haploid = np.zeros(calls.shape, bool)
        self.haploid[15] = self.male
        calls[self.haploid] = random.integers(0, 2, self.male.sum())
        error = random.exponential(90, calls.shape) * (random.random(calls.shape) < 0.6)
        highest = np.where(self.haploid, 1000, 2000)
        moved = np.abs(1000 * calls + error * random.choice([-1, 1], calls.shape))
        self.dosages = (highest - np.abs(highest - moved)).round()
        self.dosages[3], self.dosages[5] = 1000 * calls[3], 400 + 0.5 * self.dosages[5] // 1
        self.dosages[5, :4] = [0, 0, 2000, 2000]
        self.dosages[0, :12] = [100, 101, 499, 500, 501, 899, 900, 1100, 1101, 1500, 1899, 1900]
        self.dosages[1:][random.random((15, 150)) < 0.02] = np.nan

    def calls(self, threshold):
        """Copies of ALT, or -1."""
        nearest = (self.dosages / 1000).round()
        distance = np.abs(self.dosages - 1000 * nearest)
        kept = (distance <= round(1000 * threshold)) & (distance != 500)
        return np.where(kept, nearest * (1 + self.haploid), -1).astype(int), distance

    def pairs(self, threshold):
        return [[["AA", "AG", "GG", None][call] for call in row] for row in self.calls(threshold)[0]]

    def cell(self, row, sample):
        dosage = self.dosages[row, sample] / 1000
        if np.isnan(dosage):
            return "." if self.haploid[row, sample] else "./."
        if row == 7:
            return f".|.:{dosage:g}:{min(dosage, 1):g},{max(dosage - 1, 0):.3f}"
        return f"{'.' if self.haploid[row, sample] else './.'}:{dosage:g}"

    def table(self):
        columns = np.where(np.isnan(self.dosages), "NA", (self.dosages / 1000).astype(str))[:15]
        return [["id", "status", *self.names[:15]], *zip(self.ids, self.status, *columns, strict=True)]

    def write(self, folder):
        records = [
            record(
                " ".join(self.cell(row, sample) for sample in range(150)),
                "X" if row == 15 else str(1 + row // 8),
                5_000_000 + 1_000_000 * row,
                name,
                format="GT:DS:HDS" if row == 7 else "GT:DS",
            )
            for row, name in enumerate(self.names)
        ]
        write(folder / "source.vcf", imputed_vcf(*records, samples=" ".join(self.ids)))
        people = zip(self.ids, 2 - self.male, self.status + 1, strict=True)
        write(folder / "people.psam", lines([("#IID", "SEX", "status"), *people], "\t"))
        write(folder / "table.csv", lines(self.table()))
        run(folder, f"{PLINK} --vcf source.vcf dosage=HDS --psam people.psam --make-pgen --out two")
        for name, export in EXPORTS.items():
            run(folder, f"{PLINK} --pfile two {export} --out {name}")
