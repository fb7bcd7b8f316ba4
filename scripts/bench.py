"""Every benchmark, one after another: python -m scripts.bench [startup serving ...]

All of them take a few hours on 2 cores, and download the public data sets that are missing.
"""

import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

BENCHMARKS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
_ARGUMENTS = {"methods": ["ml-1m"]}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from: {', '.join(BENCHMARKS)}")
    print(
        f"{os.cpu_count()} {platform.machine()} cores",
        f"Python {platform.python_version()}",
        f"torch {version('torch')}",
        sep=", ",
    )
    failed = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run(
            [sys.executable, "-m", f"scripts.bench_{name}", *_ARGUMENTS.get(name, [])]
        ).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main(sys.argv[1:] or BENCHMARKS)
