name: mdr_report
description: Draw the HTML report of an MDR result
keywords:
  - epistasis
  - genetics
  - multifactor dimensionality reduction
  - report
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
    - result:
        type: file
        description: The result, or `[ result, its replication's JSON ]` in that order
        pattern: '*.json'
        ontologies: []
output:
  report:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.html:
          type: file
          description: The report
          pattern: '*.html'
          ontologies: []
  figures:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.*.{svg,pdf,png}:
          type: file
          description: The figures, if `ext.args` holds `--figures`
          pattern: '*.{svg,pdf,png}'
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
