"""How soon the commands answer --help, or name a mistake."""

import subprocess
import sys
import time

COMMANDS = (
    *(f"{name} --help" for name in ("train", "evaluate", "report", "ask", "serve")),
    "evaluate method=peer",
    "evaluate questions=ten",
    "evaluate method.box=2",
    "evaluate users.flip=2",
    "evaluate model=nowhere",
    "train embeddings.dim=0",
    "train dataset.path=nowhere.csv",
    "serve port=-1",
)


def seconds(command: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", *f"pere.{command}".split()], capture_output=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    for command in COMMANDS:
        print(f"| {command} | {sorted(seconds(command) for _ in range(3))[1]:.2f} |", flush=True)
