"""What the benchmarks share. Run them from the repository's root: python -m scripts.<name>"""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

import torch

from pere.data.dataset import Dataset
from pere.embeddings.cube import CubeMap
from pere.eval.protocol import Protocol
from pere.store.folders import home_folder
from pere.store.models import obtain_model
from pere.study import Study
from pere.training import Recipe

CPU = torch.device("cpu")


def study(dataset: str, protocol: Protocol, cube: CubeMap | None = None, seed: int = 0) -> Study:
    """A study on the data set's default LightGCN model, which is trained if need be."""
    recipe = Recipe(Dataset(dataset), cube=cube or CubeMap())
    _, model, audience = obtain_model(recipe, CPU, lambda: nullcontext(lambda check: None))
    return Study(model, audience, protocol, seed, CPU, home_folder() / "cache")


def measure_command(*arguments: str) -> tuple[float, float]:
    """The wall seconds and peak gigabytes of `python -m ...`."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(arguments)}")
    return time.perf_counter() - started, usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def print_row(*cells: Any) -> None:
    """A row of a Markdown table."""
    texts: Iterable[str] = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)
