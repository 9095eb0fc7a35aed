// QC and pruning of cohorts that may come in a file per chromosome. Each file has its own tasks.

include { joinWords                                                                                       } from '../checks/words'
include { PLINK2 as PLINK2_MISSING ; PLINK2 as PLINK2_QC ; PLINK2 as PLINK2_PRUNE ; PLINK2_PROBE          } from '../modules/plink2/main'
include { PLINK2 as NOTHING_LEFT                                                                          } from '../modules/plink2/main'
include { filterCommands ; isMindShared ; missingCommands ; originalCommands ; probeFlags ; pruneCommands } from './commands'
include { cleanedCohort ; emptyMessage ; filesetOf                                                        } from './steps'

workflow QC {
    take:
    cohorts // channel: [ key:, sources: [ [ a genotype file, its companions ] ], autosomes:, threshold: ]
    settings

    main:
    listed = cohorts.flatMap { cohort ->
        cohort.sources.withIndex().collect { files, index ->
            [[cohort.key, index], [cohort: cohort, index: index, files: files, name: nameOf(files), filters: settings.filters]]
        }
    }
    PLINK2_PROBE(listed.map { id, source -> [id, source.name, source.files, probeFlags(source)] })
    sources = listed
        .join(PLINK2_PROBE.out.traits)
        .map { id, source, traits -> [id, source + [traits: traits.readLines()]] }

    // --mind must judge a sample by all chromosomes, or each file would keep other samples.
    PLINK2_MISSING(
        sources
            .filter { _id, source -> isMindShared(source) }
            .map { id, source -> [id, "${source.name}.missing".toString(), source.files, missingCommands(source, false)] }
    )
    counts = gathered(sources.join(PLINK2_MISSING.out.files).map { _id, source, files -> source + [counts: files.find { path -> path.extension == 'smiss' }] })
        .map { key, all -> [key, all.collect { source -> source.counts }.findAll()] }
        .mix(sources.filter { _id, source -> !isMindShared(source) && source.index == 0 }.map { _id, source -> [source.cohort.key, []] })
    counted = sources
        .map { id, source -> [source.cohort.key, id, source] }
        .combine(counts, by: 0)
        .map { _key, id, source, tables -> [id, source + [counts: tables]] }

    PLINK2_QC(counted.map { id, source -> [id, "${source.name}.qc".toString(), source.files + source.counts, filterCommands(source, false)] })
    filtered = counted
        .join(PLINK2_QC.out.files)
        .map { id, source, files -> [id, source + [qc: files, commands: originalCommands(source, settings.window)]] }
        .branch { _id, source ->
            to_prune: settings.prune && filesetOf(source.qc)
            done: true
        }

    PLINK2_PRUNE(filtered.to_prune.map { id, source -> [id, "${source.name}.pruned".toString(), filesetOf(source.qc), pruneCommands(source, settings.window)] })
    finished = filtered.to_prune
        .join(PLINK2_PRUNE.out.files)
        .map { _id, source, files -> source + [pruned: files] }
        .mix(filtered.done.map { _id, source -> source })
    complete = gathered(finished).branch { _key, all ->
        some: all.any { source -> filesetOf(source.qc) }
        none: true
    }
    cleaned = complete.some.map { key, all -> [key, cleanedCohort(all, settings)] }

    // Only a task that fails can fail the run without ending the other rows.
    NOTHING_LEFT(complete.none.map { key, all -> [key, all.first().name, [], [joinWords(['echo', emptyMessage(all)]) + ' >&2', 'exit 1']] })

    emit:
    cleaned // channel: [ key, [ genotypes:, steps:, published: ] ]
}

// A cohort of which one file has failed is never complete, and so is dropped.
def gathered(sources) {
    sources
        .map { source -> [groupKey(source.cohort.key, source.cohort.sources.size()), source] }
        .groupTuple(sort: { source -> source.index })
        .map { key, all -> [key.getGroupTarget(), all] }
}

// The start of the names of a file's outputs. It needs no quotes, and no other file of the cohort has it.
def nameOf(files) {
    def plain = files.first().name.replaceAll(/[^\w.-]|^[.-]/, '_')
    plain == files.first().name ? plain : plain + '.' + files.first().name.md5().take(4)
}
