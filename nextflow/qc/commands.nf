// The commands of QC. Tasks run them on staged files, and the report prints them with the user's own paths.

include { joinWords ; valuesOf ; without } from '../checks/words'
include { formatOf ; inputOf             } from './inputs'

// Without --lax-chrx-import, newer releases of PLINK 2 refuse a chrX whose samples have no sexes.
def lenientWords() {
    ['--allow-extra-chr', '--lax-chrx-import']
}

def namesSpecies(filters) {
    filters.any { word -> word ==~ /--(chr-set|autosome-num|human|cow|dog|horse|mouse|rice|sheep|output-chr)/ }
}

// PLINK would rename 23 to 26 as X, Y, XY and MT. If they stay numbers, `mdr` can tell a sheep from a human.
def speciesWords(source) {
    if (namesSpecies(source.filters)) {
        return []
    }
    if (source.cohort.autosomes) {
        return source.cohort.autosomes == '22' ? [] : ['--chr-set', source.cohort.autosomes]
    }
    'numbered' in source.traits ? ['--output-chr', '26'] : []
}

def probeFlags(source) {
    def (first, words) = inputOf(source, false)
    [format: formatOf(source.files.first()), first: first, input: joinWords(words + lenientWords())]
}

// Returns the commands that must come first, and the words with which PLINK then sees the calls that `mdr` will make.
def reading(source, original) {
    def own = source.filters
    def (first, words) = inputOf(source, original)
    def settings = lenientWords().findAll { word -> !(word in own) } + speciesWords(source)
    // PLINK's own threshold of 0.1 would leave many calls missing, and it takes none as high as 0.5.
    def threshold = ['--hard-call-threshold', [(source.cohort.threshold ?: '0.5').toBigDecimal(), 0.49999].min().toPlainString()]
    if ('dosages' in source.traits) {
        // The filters would see a .pgen's old calls, if the same command made the new ones.
        def called = source.name + '.called'
        return [[plink(words + lenientWords() + speciesWords(source) + speciesOf(own) + threshold + ['--make-pgen'], called)], ['--pfile', called] + settings]
    }
    def is_imputed = '--bgen' in words || words.any { word -> word.startsWith('dosage=') }
    [first, words + settings + (is_imputed && !('--hard-call-threshold' in own) ? threshold : [])]
}

// Those of the user's filters that say what the chromosomes' names mean.
def speciesOf(filters) {
    filters.findAll { word -> namesSpecies([word]) }.collectMany { flag -> [flag] + valuesOf(filters, flag) }
}

def isMindShared(source) {
    source.cohort.sources.size() > 1 && '--mind' in source.filters
}

def missingCommands(source, original) {
    def (first, words) = reading(source, original)
    def modifiers = valuesOf(source.filters, '--mind')
    def column = 'dosage' in modifiers ? 'nmissdosage' : 'hh-missing' in modifiers ? 'nmisshh' : 'nmiss'
    def filters = without(source.filters, ['--mind', '--geno', '--hwe', '--maf'])
    first + [plink(words + namingWords(filters) + filters + ['--missing', 'sample-only', "scols=maybefid,maybesid,${column},nobs"], source.name + '.missing')]
}

// Lists the samples that fail --mind over all the files' counts.
def mindCommand(source) {
    def limit = valuesOf(source.filters, '--mind').find { value -> value.isNumber() } ?: '0.1'
    def program = [
        '{ id = $0; sub(/\\t[^\\t]*\\t[^\\t]*$/, "", id) }',
        'FNR == 1 { if (NR == 1) print id; next }',
        '{ missing[id] += $(NF - 1); calls[id] += $NF }',
        'END { for (id in calls) if (missing[id] > limit * calls[id] + 1e-6) print id }',
    ]
    joinWords(['awk', '-v', "limit=${limit}", program.join(' ')] + source.counts.collect { table -> './' + table.name }) + ' > all.mindrem.id'
}

def filterCommands(source, original) {
    def (first, words) = reading(source, original)
    def filters = source.filters
    if (source.counts) {
        first = [mindCommand(source)] + first
        filters = without(filters, ['--mind', '--remove']) + ['--remove', 'all.mindrem.id'] + valuesOf(filters, '--remove')
    }
    first + [plink(words + namingWords(filters) + filters + ['--make-pgen'], source.name + '.qc')]
}

// Failed FILTERs and unnamed variants are treated as `mdr` treats them.
def namingWords(filters) {
    def naming = '--set-all-var-ids' in filters ? [] : ['--set-missing-var-ids', '@:#:$r:$a']
    ['--var-filter'] + naming + ['--new-id-max-allele-len', '1000', 'truncate']
}

def pruneCommands(source, window) {
    def input = ['--pfile', source.name + '.qc', '--allow-extra-chr'] + speciesWords(source) + speciesOf(source.filters)
    def name = source.name + '.pruned'
    // Taken for a Y with no males, a sheep's chromosome 24 would be pruned away whole.
    def as_autosomes = '--output-chr' in speciesWords(source) ? ['--chr-set', '95', '--chr-override', 'file'] : []
    [
        plink(input + as_autosomes + ['--indep-pairwise'] + window, name),
        // PLINK writes no list if no two variants share a window.
        "test -e ${name}.prune.in || cut -f 3 ${source.name}.qc.pvar > ${name}.prune.in".toString(),
        plink(input + ['--extract', name + '.prune.in', '--make-pgen'], name),
    ]
}

// For the report.
def originalCommands(source, window) {
    def is_counted = source.counts.any { table -> table.name == source.name + '.missing.smiss' }
    [missing: is_counted ? missingCommands(source, true) : [], qc: filterCommands(source, true), prune: pruneCommands(source, window)]
}

def plink(words, out) {
    joinWords(['plink2'] + words + ['--out', out])
}
