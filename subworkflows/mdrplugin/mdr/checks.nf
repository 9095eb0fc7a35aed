// What the MDR subworkflow refuses. Each check returns the value that it passed, in the form that the subworkflow uses.

// Null stands for auto.
def partCount(parts) {
    if (!(parts.toString() ==~ /auto|[1-9]\d{0,3}|10000/)) {
        error("The number of parts is '${parts}'. Give auto, or a whole number from 1 to 10000.")
    }
    parts.toString() == 'auto' ? null : parts.toString().toInteger()
}

def checkSignals(signals) {
    if (signals > 10) {
        error("--signals is ${signals}, but a pipeline looks for at most 10. Ask for fewer, or use `mdr run`.")
    }
    signals
}

def withinRounds(job) {
    checkSignals(new groovy.json.JsonSlurper().parseText(job[2].getText('UTF-8')).options.signals)
    job
}

def checked(cohort) {
    def more = cohort instanceof List && cohort.size() == 5 ? cohort.last() : [:]
    if (!(cohort instanceof List && cohort.size() in [4, 5] && cohort.first() instanceof Map && more instanceof Map)) {
        error("A cohort is ${cohort}. Give [meta, [genotype files], phenotype file or [], covariate file or []].")
    }
    def meta = cohort.first()
    if (!("${meta.id ?: ''}" ==~ /\w[\w .+-]*/)) {
        error("A cohort's meta.id is '${meta.id}'. It names files, so use letters, digits, spaces and ._+- only.")
    }
    checkKeys(more, ['replication', 'steps'], "The last item of the cohort ${meta.id}")
    [cohort[1..3], meta.mdr_files ?: []].flatten().each { path -> stageable(path) }
    [
        meta: meta,
        genotypes: cohort[1],
        pheno: cohort[2],
        covar: cohort[3],
        options: meta.mdr_args ?: '',
        files: meta.mdr_files ?: [],
        steps: more.steps ?: [],
        replication: more.replication ? replicationOf(more.replication, meta.id) : null,
    ]
}

def replicationOf(cohort, id) {
    checkKeys(cohort, ['genotypes', 'pheno', 'covar', 'mdr_args', 'mdr_files'], "The replication of ${id}")
    def files = ['genotypes', 'pheno', 'covar', 'mdr_files'].collect { key -> cohort[key] ?: [] }
    files.flatten().each { path -> stageable(path) }
    files.init() + [cohort.mdr_args ?: '', files.last()]
}

def checkKeys(given, known, subject) {
    if (!(given instanceof Map && known.containsAll(given.keySet()))) {
        error("${subject} is ${given}. Give a map whose keys are among ${known.join(', ')}.")
    }
}

// Nextflow writes paths into shell scripts, and leaves some of these characters unescaped.
def stageable(path) {
    def unsafe = path.toString().find('[$`"\\\\*?\\[\\]{}\\p{Cntrl}]')
    if (unsafe) {
        error("The path ${path} holds the character ${unsafe}, which Nextflow cannot stage safely. Rename it or link to it.")
    }
    path
}
