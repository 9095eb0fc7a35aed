// One exhaustive search of each cohort: scattered in parts, then gathered.

include { MDR_SEARCH } from '../../../modules/mdrplugin/mdr/search/main'
include { MDR_MERGE  } from '../../../modules/mdrplugin/mdr/merge/main'

workflow MDR_ROUND {
    take:
    jobs    // channel: [ meta, pack, the previous round's result or [], options, [ files that the options name ], number of parts ]
    plugins // value channel: [ plugin files ]

    main:
    MDR_SEARCH(jobs.flatMap { job -> (1..job.last()).collect { part -> job.init() + [part, job.last()] } }, plugins)

    // The order of arrival varies, and would defeat -resume.
    gathered = MDR_SEARCH.out.part
        .combine(jobs.map { job -> [job.first(), job.last()] }, by: 0)
        .map { meta, part, parts -> [groupKey(meta, parts), part] }
        .groupTuple(sort: { part -> part.name })
        .map { key, files -> [key.getGroupTarget(), files] }
        .join(jobs)
        .map { meta, files, pack, previous, _options, option_files, _parts -> [meta, files, pack, previous, option_files] }
    MDR_MERGE(gathered, plugins)

    merged = MDR_MERGE.out.result
        .join(MDR_MERGE.out.tables)
        .join(MDR_MERGE.out.multiqc)
        .join(MDR_MERGE.out.log)
        .join(jobs)
        .branch { meta, result, tables, multiqc, merge_log, pack, _previous, options, option_files, parts ->
            unfinished: seeksAnotherSignal(result)
                return [meta, pack, result, options, option_files, parts]
            finished: true
                return [meta, result, tables, multiqc, merge_log]
        }
    unfinished = merged.unfinished
    finished = merged.finished
    versions = MDR_SEARCH.out.versions.first().mix(MDR_MERGE.out.versions.first())

    emit:
    unfinished // channel: the jobs of the next round
    finished   // channel: [ meta, result, [ tables ], MultiQC summary, log ]
    versions   // channel: versions.yml
}

def seeksAnotherSignal(result) {
    def record = new groovy.json.JsonSlurper().parseText(result.getText('UTF-8'))
    record.options?.signals && !record.signals_exhausted && record.signals.size() < record.options.signals
}
