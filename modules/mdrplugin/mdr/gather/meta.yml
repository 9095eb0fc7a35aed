name: mdr_gather
description: Put several MDR analyses in one table, with their p-values corrected for their number
keywords:
  - epistasis
  - genetics
  - multifactor dimensionality reduction
  - gather
tools:
  - mdr-plugin:
      description: Exhaustive Multifactor Dimensionality Reduction, with plugins. The DOI is that of the method's
        paper (Ritchie et al. 2001), since this tool has none
      doi: 10.1086/321276
      licence:
        - MIT
      identifier: ''
input:
  - - meta:
        type: map
        description: A name for the table, such as `[ id:'summary' ]`
    - results:
        type: file
        description: The result of each analysis
        pattern: '*.json'
        ontologies: []
    - replications:
        type: file
        description: Replications, or `[]`. `NAME.replication.json` joins the row of `NAME.json`
        pattern: '*.replication.json'
        ontologies: []
    - failed:
        type: list
        description: The names of analyses with no result, which still count, or `[]`
    - failed_replications:
        type: list
        description: The names of analyses whose replication failed, or `[]`
output:
  table:
    - - meta:
          type: map
          description: A name for the table, such as `[ id:'summary' ]`
      - ${prefix}.tsv:
          type: file
          description: A row for each analysis
          pattern: '*.tsv'
          ontologies: []
  multiqc:
    - - meta:
          type: map
          description: A name for the table, such as `[ id:'summary' ]`
      - ${prefix}_mqc.json:
          type: file
          description: The summary for MultiQC
          pattern: '*_mqc.json'
          ontologies: []
  log:
    - - meta:
          type: map
          description: A name for the table, such as `[ id:'summary' ]`
      - ${prefix}.log:
          type: file
          description: The table as it is printed, and its warnings
          pattern: '*.log'
          ontologies: []
  versions:
    - versions.yml:
        type: file
        description: The version of mdr-plugin
        pattern: versions.yml
        ontologies: []
topics:
  versions:
    - versions.yml:
        type: file
        description: The version of mdr-plugin
        pattern: versions.yml
        ontologies: []
authors:
  - The mdr-plugin contributors
