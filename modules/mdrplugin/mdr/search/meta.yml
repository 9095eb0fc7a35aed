name: mdr_search
description: Search one of N equal shares of the MDR models of a packed cohort, with their permutations
keywords:
  - epistasis
  - genetics
  - multifactor dimensionality reduction
  - search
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
    - options:
        type: string
        description: This cohort's own options of `mdr run`, added after `ext.args`, or an empty string
    - option_files:
        type: file
        description: Files that the options name, staged under their own names, or `[]`
        ontologies: []
    - part:
        type: integer
        description: Which share, from 1
    - parts:
        type: integer
        description: The number of shares
  - plugins:
      type: file
      description: Plugin files, or `[]`
      pattern: '*.py'
      ontologies: []
output:
  part:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.${part}.part:
          type: file
          description: The leading models of this share
          pattern: '*.part'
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
