"""The numba kernels. They check nothing: their callers validate every shape first."""
