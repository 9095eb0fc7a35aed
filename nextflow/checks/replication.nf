// How a replication cohort is read: as its discovery was, unless its own options say otherwise.

include { optionsIn ; valuesOf } from './words'

// `mdr predict` itself looks for the discovery's strata, matched sets, times and exposures.
def inherited(words, replication, where) {
    def flags = [
        '--pheno-name', '--case', '--control', '--quantitative', '--id-name', '--missing-code', '--missing-pheno',
        '--missing-covar', '--autosomes', '--hard-call-threshold', '--pcs',
    ]
    // Or every column of its file would become a covariate.
    flags += replication.covar ? ['--covar-name', '--categorical'] : []
    flags += valuesOf(words, '--kinship') == ['none'] ? ['--kinship'] : []
    flags -= replication.words + ('--case' in replication.words ? ['--control'] : [])
    if ('--case' in flags && valuesOf(words, '--case').any { value -> value.isNumber() }) {
        error("${where}: a number can mark a case in one cohort and a control in another. Give --case in replication_args too.")
    }
    optionsIn(words).findAll { option -> option.first() in flags }.flatten()
}
