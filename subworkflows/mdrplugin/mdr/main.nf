// Multifactor Dimensionality Reduction of each cohort, in parts. The result equals that of one `mdr run`.

include { MDR_FINGERPRINT       } from '../../../modules/mdrplugin/mdr/fingerprint/main'
include { MDR_PACK              } from '../../../modules/mdrplugin/mdr/pack/main'
include { MDR_PREDICT           } from '../../../modules/mdrplugin/mdr/predict/main'
include { MDR_REPORT            } from '../../../modules/mdrplugin/mdr/report/main'
include { MDR_ROUND             } from '../mdr_round/main'
// Nextflow has no loops, so the further rounds of --signals are written out. Those not needed start no task.
include { MDR_ROUND as ROUND_2  } from '../mdr_round/main'
include { MDR_ROUND as ROUND_3  } from '../mdr_round/main'
include { MDR_ROUND as ROUND_4  } from '../mdr_round/main'
include { MDR_ROUND as ROUND_5  } from '../mdr_round/main'
include { MDR_ROUND as ROUND_6  } from '../mdr_round/main'
include { MDR_ROUND as ROUND_7  } from '../mdr_round/main'
include { MDR_ROUND as ROUND_8  } from '../mdr_round/main'
include { MDR_ROUND as ROUND_9  } from '../mdr_round/main'
include { MDR_ROUND as ROUND_10 } from '../mdr_round/main'

include { checked ; partCount ; stageable ; withinRounds } from './checks'
include { historyOf ; sharedFile                         } from './records'

workflow MDR {
    take:
    cohorts // channel: [ meta, [ genotype files ], phenotype file or [], covariate file or [] ], and optionally [ replication:, steps: ]
    parts   // 'auto', or the number of tasks that share each search
    plugins // list or channel of plugin files

    main:
    part_count = partCount(parts)
    plugin_files = (plugins instanceof List || plugins instanceof Path ? channel.of(plugins) : plugins)
        .flatten()
        .map { plugin -> stageable(plugin) }
        .toSortedList()

    // Every task takes this file or the output of one that did, so -resume repeats them all when it changes.
    MDR_FINGERPRINT([id: 'mdr'])
    installed = MDR_FINGERPRINT.out.digest.map { _meta, digest -> sharedFile('mdr-installed.txt', digest.text) }
    given = cohorts
        .map { cohort -> checked(cohort) }
        .combine(installed)
        .map { cohort, fingerprint -> [cohort.meta, cohort + [files: cohort.files + [fingerprint]]] }

    MDR_PACK(
        given.combine(plugin_files.toList()).map { meta, cohort, plugin_list ->
            def options = "${cohort.options} --history mdr-history.json" + (part_count ? '' : ' --forecast')
            [meta, cohort.genotypes, cohort.pheno, cohort.covar, options.toString(), cohort.files + [historyOf(cohort, plugin_list)]]
        },
        plugin_files,
    )
    counts = part_count
        ? given.map { meta, _cohort -> [meta, part_count] }
        : MDR_PACK.out.forecast.map { meta, forecast -> [meta, new groovy.json.JsonSlurper().parseText(forecast.text).parts] }
    jobs = MDR_PACK.out.pack
        .join(given)
        .join(counts)
        .map { meta, pack, cohort, count -> [meta, pack, [], cohort.options, cohort.files, count] }

    MDR_ROUND(jobs, plugin_files)
    ROUND_2(MDR_ROUND.out.unfinished.map { job -> withinRounds(job) }, plugin_files)
    ROUND_3(ROUND_2.out.unfinished, plugin_files)
    ROUND_4(ROUND_3.out.unfinished, plugin_files)
    ROUND_5(ROUND_4.out.unfinished, plugin_files)
    ROUND_6(ROUND_5.out.unfinished, plugin_files)
    ROUND_7(ROUND_6.out.unfinished, plugin_files)
    ROUND_8(ROUND_7.out.unfinished, plugin_files)
    ROUND_9(ROUND_8.out.unfinished, plugin_files)
    ROUND_10(ROUND_9.out.unfinished, plugin_files)
    finished = MDR_ROUND.out.finished
        .mix(ROUND_2.out.finished, ROUND_3.out.finished, ROUND_4.out.finished)
        .mix(ROUND_5.out.finished, ROUND_6.out.finished, ROUND_7.out.finished)
        .mix(ROUND_8.out.finished, ROUND_9.out.finished, ROUND_10.out.finished)

    result = finished.map { outputs -> outputs[0, 1] }
    tables = finished.map { outputs -> outputs[0, 2] }
    multiqc = finished.map { outputs -> outputs[0, 3] }
    logs = finished.map { outputs -> outputs[0, 4] }

    found = result
        .join(MDR_PACK.out.pack)
        .join(given)
        .branch { meta, record, pack, cohort ->
            tested: cohort.replication
                return [meta, record, pack] + cohort.replication
            alone: true
                return [meta, record]
        }
    MDR_PREDICT(found.tested, plugin_files)
    replication = MDR_PREDICT.out.replication
    replication_tables = MDR_PREDICT.out.table
    replication_logs = MDR_PREDICT.out.log

    // If the host ignores a replication that fails, the discovery still gets its report.
    replicated = found.tested
        .map { job -> job[0, 1] }
        .join(replication, remainder: true)
        .map { meta, record, outcome -> [meta, outcome ? [record, outcome] : record] }
    MDR_REPORT(found.alone.mix(replicated))
    report = MDR_REPORT.out.report
    figures = MDR_REPORT.out.figures
    versions = MDR_PACK.out.versions.first().mix(MDR_ROUND.out.versions, MDR_PREDICT.out.versions.first(), MDR_REPORT.out.versions.first())

    emit:
    result             // channel: [ meta, PREFIX.json ]
    report             // channel: [ meta, PREFIX.html ]
    figures            // channel: [ meta, [ figures ] ], if MDR_REPORT is asked for them
    tables             // channel: [ meta, [ PREFIX.orders.tsv, .top.tsv, .effects.tsv and, if asked for, .signals.tsv and .interactions.tsv ] ]
    multiqc            // channel: [ meta, PREFIX_mqc.json ]
    logs               // channel: [ meta, PREFIX.log ]
    versions           // channel: versions.yml
    replication        // channel: [ meta, PREFIX.replication.json ]
    replication_tables // channel: [ meta, PREFIX.replication.tsv ], with --top
    replication_logs   // channel: [ meta, PREFIX.replication.log ]
}
