"""Benchmarks and reproduction. They allocate memory as the commands do."""

from pere.cli.launch import tune_torch

tune_torch()
