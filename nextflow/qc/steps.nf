// What QC and pruning did to a cohort, from PLINK 2's logs and outputs.

include { joinWords ; valuesOf } from '../checks/words'

// Empty if no variant of the file was left.
def filesetOf(outputs) {
    [outputs].flatten().findAll { path -> path.extension in ['pgen', 'pvar', 'psam'] }
}

def outputOf(outputs, extension) {
    [outputs].flatten().find { path -> path.extension == extension }
}

def cleanedCohort(sources, settings) {
    def kept = sources.findAll { source -> filesetOf(source.qc) }
    def last = kept.collect { source -> source.pruned ?: source.qc }
    def steps = [qcStep(sources, kept)]
    def published = ['qc.log': sources.collect { source -> outputOf(source.qc, 'logs') }, 'snplist': last.collect { outputs -> outputOf(outputs, 'snplist') }]
    if (settings.prune) {
        steps.add(pruneStep(kept, steps.first(), settings.window))
        published['prune.log'] = last.collect { outputs -> outputOf(outputs, 'logs') }
    }
    [genotypes: last.collectMany { outputs -> filesetOf(outputs) }, steps: steps, published: published]
}

def emptyMessage(sources) {
    "QC left no variant of ${sources.collect { source -> source.files.first().name }.join(', ')}. Loosen --qc_args. PLINK's log of the first is ${outputOf(sources.first().qc, 'logs')}.".toString()
}

def qcStep(sources, kept) {
    def filters = sources.first().filters
    // PLINK wraps its lines.
    def logs = sources.collect { source -> outputOf(source.qc, 'logs').text.replaceAll(/\s+/, ' ') }
    def quoted = { flags -> joinWords(flags.findAll { flag -> flag in filters }.collectMany { flag -> [flag] + valuesOf(filters, flag) }) }
    def removed = { cause -> logs.sum { text -> numberIn(text, /(\d+) variants? removed due to / + cause) } }
    def samples = tally(
        logs.collect { text -> numberIn(text, /(\d+) samples? \([^)]*\) loaded/) }.max(),
        ["missing calls, ${quoted.call(['--mind'])}": rowsOf(outputOf(kept.first().qc, 'id'))],
        rowsOf(outputOf(kept.first().qc, 'psam')),
        'other filters',
    )
    def founders = numberIn(logs[sources.indexOf(kept.first())], /(\d+) founders?\) loaded/)
    def among = founders < samples.read && !('--nonfounders' in filters) ? " among the founders, who were ${founders} of the samples read" : ''
    def variants = tally(
        [sources, logs].transpose().sum { source, text -> variantsRead(source, text) },
        [
            "missing calls, ${quoted.call(['--geno'])}": removed.call('missing'),
            "Hardy-Weinberg test${among}, ${quoted.call(['--hwe'])}": removed.call('Hardy'),
            "allele frequency${among}, ${quoted.call(['--maf', '--max-maf', '--mac', '--max-mac'])}": removed.call('allele'),
            "imputation quality, ${quoted.call(['--mach-r2-filter', '--minimac3-r2-filter'])}": logs.sum { text -> numberIn(text, /r2-filter: (\d+) variants? removed/) },
        ],
        kept.sum { source -> rowsOf(outputOf(source.qc, 'snplist')) },
        'other filters, or a failed FILTER',
    )
    def commands = sources.collectMany { source -> source.commands.missing } + kept.collectMany { source -> source.commands.qc }
    [
        name: 'quality control',
        program: 'PLINK ' + (logs.first().find(/PLINK v(\S+)/) { _all, version -> version } ?: '2'),
        citation: 'Chang CC, Chow CC, Tellier LCAM, Vattikuti S, Purcell SM, Lee JJ. Second-generation PLINK: rising to the challenge of larger and richer datasets. GigaScience 2015;4:7. doi:10.1186/s13742-015-0047-8',
        options: joinWords(['--var-filter'] + filters),
        samples: samples,
        variants: variants,
        commands: commands.unique(),
    ]
}

def pruneStep(sources, qc, window) {
    def options = joinWords(['--indep-pairwise'] + window)
    def kept = sources.sum { source -> rowsOf(outputOf(source.pruned, 'snplist')) }
    qc + [
        name: 'pruning',
        options: options,
        samples: tally(qc.samples.analysed, [:], qc.samples.analysed, ''),
        variants: tally(qc.variants.analysed, [:], kept, "linkage disequilibrium, ${options}"),
        commands: sources.collectMany { source -> source.commands.prune },
    ]
}

def tally(read, reasons, kept, rest) {
    def all = reasons + [(rest): read - kept - reasons.values().sum(0)]
    [read: read, left_out: all.findAll { _reason, count -> count }.collectEntries { reason, count -> [reason.toString(), count] }, analysed: kept]
}

// The log alone would not count a file that --chr leaves out whole.
def variantsRead(source, text) {
    def listed = source.traits.find { trait -> trait.isLong() }?.toLong() ?: 0
    [listed, numberIn(text, /(\d+) variants? (?:detected|declared)/), numberIn(text, /(\d+) variants? loaded/)].max()
}

def numberIn(text, pattern) {
    (text.find(pattern) { _all, digits -> digits } ?: '0').toLong()
}

def rowsOf(path) {
    path ? path.withReader { reader -> reader.lines().filter { line -> !line.startsWith('#') }.count() } : 0
}
