name: mdr_pack
description: Read genotypes, phenotype and covariates once, and pack them for the parts of an MDR search
keywords:
  - epistasis
  - genetics
  - multifactor dimensionality reduction
  - pack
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
    - genotypes:
        type: file
        description: VCF or BCF files, PLINK 1 or 2 filesets, BGEN with its `.sample`, or a table, in any order
          and with any index. Optionally `.prune.in` lists of variants to keep, one for all files or one for
          each
        pattern: '*.{vcf,vcf.gz,bcf,bcf.gz,tbi,csi,bed,bim,fam,pgen,pvar,pvar.zst,psam,bgen,sample,bgi,csv,tsv,prune.in}'
        ontologies: []
    - pheno:
        type: file
        description: The phenotype file, or `[]`
        ontologies: []
    - covar:
        type: file
        description: The covariate file, or `[]`
        ontologies: []
    - options:
        type: string
        description: This cohort's own options of `mdr run`, added after `ext.args`, or an empty string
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
  pack:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.mdrpack:
          type: file
          description: The packed cohort. It holds individual genotypes
          pattern: '*.mdrpack'
          ontologies: []
  forecast:
    - - meta:
          type: map
          description: The cohort, such as `[ id:'cohort1' ]`
      - ${prefix}.forecast.json:
          type: file
          description: The search's size and a number of parts, if the options hold `--forecast`
          pattern: '*.forecast.json'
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
