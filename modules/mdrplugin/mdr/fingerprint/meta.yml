name: mdr_fingerprint
description: Write a digest of the installed mdr and its plugins. It is never cached, so `-resume` can see
  that they have changed
keywords:
  - epistasis
  - genetics
  - multifactor dimensionality reduction
  - fingerprint
tools:
  - mdr-plugin:
      description: Exhaustive Multifactor Dimensionality Reduction, with plugins. The DOI is that of the method's
        paper (Ritchie et al. 2001), since this tool has none
      doi: 10.1086/321276
      licence:
        - MIT
      identifier: ''
input:
  - meta:
      type: map
      description: A name for the task, such as `[ id:'mdr' ]`
output:
  digest:
    - - meta:
          type: map
          description: A name for the task, such as `[ id:'mdr' ]`
      - fingerprint.txt:
          type: file
          description: The digest
          pattern: fingerprint.txt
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
