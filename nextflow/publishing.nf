// What goes into --outdir. Nothing there names a sample.

// Not publishDir on MDR_MERGE, which would also publish the unfinished rounds of --signals.
def publish(outputs) {
    outputs.subscribe { meta, files ->
        [files].flatten().each { output -> output.copyTo(folderOf(meta) / output.name) }
    }
}

// The files of all chromosomes, joined.
def publishQc(meta, pieces) {
    folderOf(meta).mkdirs()
    pieces.each { ending, files ->
        folderOf(meta).resolve("${meta.id}.${ending}").withOutputStream { joined ->
            files.each { piece -> java.nio.file.Files.copy(piece, joined) }
        }
    }
}

// An earlier run's tables, QC or replication would pass for this one's.
def removeStale(meta, tables, replication, settings) {
    def made = ['signals.tsv', 'interactions.tsv', 'effects.tsv'].collectEntries { ending ->
        [ending, tables.any { table -> table.name.endsWith('.' + ending) }]
    }
    made += ['qc.log': settings.qc || settings.prune, 'snplist': settings.qc || settings.prune, 'prune.log': settings.prune]
    made += ['json', 'log', 'tsv'].collectEntries { ending ->
        ["replication.${ending}", replication && replication.resolveSibling("${replication.baseName}.${ending}").exists()]
    }
    made.findAll { _ending, is_made -> !is_made }.keySet().each { ending -> folderOf(meta).resolve("${meta.id}.${ending}").delete() }
}

// Says which rows fell short, and returns the input of MDR_GATHER in the order of the sheet.
def outcome(rows, finished) {
    def outputs = finished.collectEntries { meta, result, replication -> [meta.id, [result: result, replication: replication]] }
    def ids = rows.collect { row -> row.meta.id }
    def failed = ids - outputs.keySet()
    def untested = rows.findAll { row -> row.replication }.collect { row -> row.meta.id }.findAll { id -> outputs[id] && !outputs[id].replication }
    if (failed) {
        log.error("These rows failed: ${failed.join(', ')}. Any results in their folders are an earlier run's. Mend them and add -resume.")
    }
    if (untested) {
        log.error("The replication of these rows failed: ${untested.join(', ')}. Mend it and add -resume.")
    }
    [[id: 'summary']] + ['result', 'replication'].collect { kind -> ids.collect { id -> outputs[id]?.get(kind) }.findAll() } + [failed, untested]
}

def folderOf(meta) {
    file(params.outdir.toString(), glob: false) / meta.id
}
