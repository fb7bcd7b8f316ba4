"""Determinantal point processes. In shapes, M counts kernels, S sets, and r a kernel's eigenvectors."""
