"""Numba kernels behind the fused CPU models. They allocate nothing and check no bounds."""
