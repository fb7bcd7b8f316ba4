"""Benchmarks and reproduction. They set torch up as the commands do."""

from pere.core.runtime import tune_torch

tune_torch()
