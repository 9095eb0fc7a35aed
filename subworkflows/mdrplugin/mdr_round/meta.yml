name: mdr_round
description: One exhaustive MDR search of each packed cohort, scattered in parts and gathered
keywords:
  - epistasis
  - multifactor dimensionality reduction
  - scatter
components:
  - mdr/search
  - mdr/merge
input:
  - jobs:
      description: "[ meta, pack, the previous round's result or [], options, [ files that the options name ], number of parts ]"
  - plugins:
      description: A value channel with a list of plugin files
output:
  - unfinished:
      description: The jobs of the next round, for cohorts in which another signal is to be sought
  - finished:
      description: "[ meta, result, [ tables ], MultiQC summary, log ]"
  - versions:
      description: versions.yml of each step
authors:
  - The mdr-plugin contributors
