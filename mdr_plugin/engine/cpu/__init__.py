"""The search on a CPU, in numba."""
