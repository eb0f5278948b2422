"""Builds operator projects: a tiling library from op_host, and kernels from op_kernel."""
