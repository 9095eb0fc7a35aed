// How PLINK 2 must be given a file, so that it sees the samples and calls that `mdr` would read there.

include { joinWords } from '../checks/words'

def formatOf(path) {
    path.name.replaceFirst(/\.(b?gz|zst)$/, '').tokenize('.').last()
}

// Returns the commands that must come first, and PLINK's words for the input. With `original`, paths are the user's own.
def inputOf(source, original) {
    def places = source.files
        .findAll { path -> !(path.extension in ['tbi', 'csi']) }
        .collectEntries { path -> [formatOf(path), original ? path.toAbsolutePath().normalize().toUriString() : './' + path.name] }
    def traits = source.traits ?: []
    // PLINK refuses many a column that `mdr` reads, and it is `mdr` that will read them.
    def needs_columns = source.filters.any { word -> word ==~ /--((keep|remove)-(if|cat.*)|(require-|not-|no-|no-psam-)?pheno.*)/ }
    def first = []
    if (places.sample && !needs_columns) {
        first.add(idsCommand(places.sample, source.name + '.ids.sample'))
        places.sample = source.name + '.ids.sample'
    }
    if ('FT' in traits || ('AD' in traits && !traits.any { field -> field in ['DP', 'DS', 'GP'] })) {
        first.add(places.vcf ? maskCommand(places.vcf, source.name + '.masked.vcf.gz') : refusal(source))
        places = [vcf: source.name + '.masked.vcf.gz']
    }
    def modifiers = [vcf: vcfWords(traits, source.filters), bcf: vcfWords(traits, source.filters), bgen: ['ref-unknown']]
    def words = places.collectMany { format, place -> ['--' + format, place] + modifiers.getOrDefault(format, []) }
    [first, words + ((places.fam || places.psam) && !needs_columns ? ['--no-psam-pheno'] : [])]
}

def vcfWords(traits, filters) {
    // PLINK cannot import the dosages of a record with three alleles.
    def fields = ['DS', 'GP'].findAll { field -> field in traits }
    def dosage = fields && !traits.containsAll(['GT', 'multiallelic']) ? ['dosage=' + fields.first()] : []
    // Some callers write 0/0 where they saw no read. An imputed call needs none.
    def depth = 'DP' in traits && !fields && !('--vcf-min-dp' in filters) ? ['--vcf-min-dp', '1'] : []
    dosage + ['--vcf-half-call', 'missing'] + depth
}

// Keeps the IDs and the sex of a .sample.
def idsCommand(sample, out) {
    def program = [
        '{ sub(/\\r$/, "") }',
        'NR == 1 { for (i = 1; i <= NF; i++) if (tolower($i) == "sex") at = i; two = toupper($2) == "ID_2"; print "ID_1 ID_2 missing sex\\n0 0 0 D" }',
        'NR > 2 && NF { sex = at ? tolower($at) : ""; print two ? $1 " " $2 : "0 " $1, 0, sex ~ /^(1|m|male)$/ ? 1 : sex ~ /^(2|f|female)$/ ? 2 : 0 }',
    ]
    joinWords(['awk', program.join(' '), sample]) + ' > ' + out
}

// Blanks the calls with a failed FT, or with no read in AD where there is no DP. PLINK looks at neither.
def maskCommand(vcf, out) {
    def program = [
        'BEGIN { FS = OFS = "\\t" }',
        '!/^#/ { split("", at); for (k = split($9, keys, ":"); k; k--) at[keys[k]] = k; ft = at["FT"]; ad = at["DP"] || at["DS"] || at["GP"] ? 0 : at["AD"] }',
        '!/^#/ && (ft || ad) { for (i = 10; i <= NF; i++) { split($i, own, ":"); if (ft && own[ft] !~ /^(PASS|Pass|pass|[.])?$/ || ad && own[ad] ~ /^0(,0)*$/) $i = "." } }',
        '{ print }',
    ]
    "(set -o pipefail; ${joinWords(['gzip', '-cdf', vcf])} | ${joinWords(['awk', program.join(' ')])} | gzip -1 > ${out})".toString()
}

def refusal(source) {
    def name = source.files.first().name
    joinWords(['echo', "${name} marks no-calls in FT or AD, which PLINK would take for genotypes. Give it as a VCF, where they can be blanked: bcftools view -Oz".toString()]) + ' >&2; exit 1'
}
