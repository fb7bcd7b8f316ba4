"""Settings that torch reads once, when it is imported."""

import os


def tune_torch() -> None:
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # large tensors are allocated faster on huge pages
    # By default a waiting thread spins for milliseconds, which slows a run tenfold when the cores are shared.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
