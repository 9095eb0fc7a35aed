name: mdr_merge
description: Join the parts of an MDR search into the result that one run gives
keywords:
  - epistasis
  - genetics
  - multifactor dimensionality reduction
  - merge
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
        description: The cohort, such as `[ id:'cohort1' ]`
    - parts:
        type: file
        description: Every part of one search
        pattern: '*.part'
        ontologies: []
    - pack:
        type: file
        description: The packed cohort. It holds individual genotypes
        pattern: '*.mdrpack'
        ontologies: []
    - condition:
        type: file
        description: The result of the previous round of `--signals`, or `[]`
        pattern: '*.json'
        ontologies: []
    - option_files:
        type: file
        description: Files that the options name, staged under their own names, or `[]`
        ontologies: []
  - plugins:
      type: file
      description: Plugin files, or `[]`
      pattern: '*.py'
      ontologies: []
output:
  result:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.json:
          type: file
          description: The result
          pattern: '*.json'
          ontologies: []
  tables:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.*.tsv:
          type: file
          description: Each order's model, the top list, the effects, and any signals and interactions
          pattern: '*.tsv'
          ontologies: []
  multiqc:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}_mqc.json:
          type: file
          description: The summary for MultiQC
          pattern: '*_mqc.json'
          ontologies: []
  log:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.log:
          type: file
          description: The log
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
