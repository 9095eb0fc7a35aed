"""The back end for CPUs, in numba.

A model is a *prefix* and a *suffix*, which is its last factor or its last two. The samples are sorted by the prefix's
cell into short *runs*, and a run is counted by adding up its samples' rows of bits, 512 columns at once. For one
response the columns are suffixes (`factor_scan`); for permutations they are replicates (`replicate_scan`). Either way
`ledgers` and `sifting` turn the counts into two-way tables in vector lanes, `sieve` says which tables might lead, and
`search` scores those few exactly with the measure's own NumPy code. docs/architecture.md works through an example.
"""
