name: mdr
description: Multifactor Dimensionality Reduction of each cohort, in parts, with the result of one `mdr run`
keywords:
  - epistasis
  - genetics
  - multifactor dimensionality reduction
components:
  - mdr/fingerprint
  - mdr/pack
  - mdr/predict
  - mdr/report
  - mdr_round
input:
  - cohorts:
      description: |
        [ meta, [ genotype files ], phenotype file or [], covariate file or [] ]
        meta needs an id. It may hold mdr_args, this cohort's options, and mdr_files, the files that options name.
        An optional fifth item is a map, which may hold:
        replication, another cohort in which to test the finding, as a map of genotypes and any of pheno, covar, mdr_args and mdr_files;
        steps, a list of what earlier steps did to the genotypes, for the report.
  - parts:
      description: The number of tasks that share each search, from 1 to 10000, or 'auto' to choose it from each search's size
  - plugins:
      description: A list or channel of plugin files
output:
  - result:
      description: "[ meta, PREFIX.json ]"
  - report:
      description: "[ meta, PREFIX.html ]"
  - figures:
      description: "[ meta, [ figures ] ], if MDR_REPORT is asked for them"
  - tables:
      description: "[ meta, [ PREFIX.orders.tsv, .top.tsv, .effects.tsv and, if asked for, .signals.tsv and .interactions.tsv ] ]"
  - multiqc:
      description: "[ meta, PREFIX_mqc.json ]"
  - logs:
      description: "[ meta, PREFIX.log ]"
  - versions:
      description: versions.yml of the steps
  - replication:
      description: "[ meta, PREFIX.replication.json ], for each cohort with a replication"
  - replication_tables:
      description: "[ meta, PREFIX.replication.tsv ], if the replication's options hold --top"
  - replication_logs:
      description: "[ meta, PREFIX.replication.log ]"
authors:
  - The mdr-plugin contributors
