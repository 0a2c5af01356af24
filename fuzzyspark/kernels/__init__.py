"""Compiled loops over flat arrays: the only numba in the package."""
