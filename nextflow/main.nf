#!/usr/bin/env nextflow

// For each row of a samplesheet: a check, optional PLINK 2 QC and pruning, MDR in parts, and replication. Then MultiQC.

include { MDR_CHECK                                   } from '../modules/mdrplugin/mdr/check/main'
include { MDR_GATHER                                  } from '../modules/mdrplugin/mdr/gather/main'
include { MDR                                         } from '../subworkflows/mdrplugin/mdr/main'
include { checkedParams ; usage                       } from './checks/params'
include { readSamplesheet                             } from './checks/samplesheet'
include { MULTIQC                                     } from './modules/multiqc/main'
include { publish ; publishQc ; removeStale ; outcome } from './publishing'
include { QC                                          } from './qc/main'

workflow {
    if (params.help.toString() != 'false') {
        println(usage())
    }
    else {
        def settings = checkedParams(params)
        def sheet = readSamplesheet(file(settings.input.toString(), glob: false), settings)
        COHORTS(sheet.rows, sheet.plugins, settings)
    }
}

workflow COHORTS {
    take:
    rows
    plugins
    settings

    main:
    // Nothing else starts until every row is checked, so that all the sheet's faults show in the first minute.
    MDR_CHECK(channel.fromList(rows.collectMany { row -> [row.check, row.replication_check].findAll() }), plugins)
    sound = MDR_CHECK.out.log
        .map { meta, _log -> meta }
        .toList()
        .flatMap { passed ->
            rows
                .findAll { row -> !row.check || row.check.first() in passed }
                .collect { row -> row.replication_check?.first() in passed ? row : row + [replication: null] }
        }

    if (settings.qc || settings.prune) {
        QC(sound.map { row -> row.for_plink }.unique(), settings)
        cleaned = sound
            .map { row -> [row.for_plink.key, row] }
            .combine(QC.out, by: 0)
            .map { _key, row, qc -> row + qc }
    }
    else {
        cleaned = sound
    }

    MDR(cleaned.map { row -> [row.meta, row.genotypes, row.pheno, row.covar, row.subMap('replication', 'steps')] }, settings.parts, plugins)
    publish(MDR.out.result.mix(MDR.out.report, MDR.out.figures, MDR.out.tables, MDR.out.multiqc, MDR.out.logs))
    publish(MDR.out.replication.mix(MDR.out.replication_tables, MDR.out.replication_logs))
    MDR.out.result
        .join(cleaned.map { row -> [row.meta, row.published ?: [:]] })
        .subscribe { meta, _result, pieces -> publishQc(meta, pieces) }
    MDR.out.report
        .join(MDR.out.tables)
        .join(MDR.out.replication, remainder: true)
        .filter { outputs -> outputs[1] }
        .subscribe { meta, _report, tables, replication -> removeStale(meta, tables, replication, settings) }

    MDR_GATHER(
        MDR.out.result
            .join(MDR.out.replication, remainder: true)
            .toList()
            .map { finished -> outcome(rows, finished) }
    )
    MDR_GATHER.out.log.subscribe { _meta, table -> log.info(table.text) }

    if (!settings.skip_multiqc) {
        MULTIQC(MDR_GATHER.out.multiqc.map { _meta, summary -> summary })
    }

    channel.topic('versions')
        .map { versions -> versions.text }
        .unique()
        .collectFile(name: 'versions.yml', sort: true, storeDir: "${params.outdir}/pipeline_info")
}
