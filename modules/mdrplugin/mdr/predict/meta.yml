name: mdr_predict
description: Test whether the finding of an MDR result replicates in another cohort
keywords:
  - epistasis
  - genetics
  - multifactor dimensionality reduction
  - predict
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
        description: The discovery's result
        pattern: '*.json'
        ontologies: []
    - pack:
        type: file
        description: The discovery's pack, by which its samples are known, or `[]`
        pattern: '*.mdrpack'
        ontologies: []
    - genotypes:
        type: file
        description: The other cohort's VCF or BCF files, PLINK 1 or 2 filesets, BGEN with its `.sample`, or
          a table, in any order and with any index
        pattern: '*.{vcf,vcf.gz,bcf,bcf.gz,tbi,csi,bed,bim,fam,pgen,pvar,pvar.zst,psam,bgen,sample,bgi,csv,tsv}'
        ontologies: []
    - pheno:
        type: file
        description: The other cohort's phenotype file, or `[]`
        ontologies: []
    - covar:
        type: file
        description: The other cohort's covariate file, or `[]`
        ontologies: []
    - options:
        type: string
        description: Options of `mdr predict`, added after `ext.args`, or an empty string. Unless either chooses
          a model, `--verdict` does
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
  replication:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.replication.json:
          type: file
          description: The test of replication
          pattern: '*.replication.json'
          ontologies: []
  table:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.replication.tsv:
          type: file
          description: Each model's test, if the options hold `--top`
          pattern: '*.replication.tsv'
          ontologies: []
  log:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.replication.log:
          type: file
          description: What `mdr predict` printed
          pattern: '*.replication.log'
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
