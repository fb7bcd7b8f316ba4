"""How time and memory grow, on synthetic files: python -m scripts.bench_growth [tenfold users ...]"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from scripts.bench_own_data import write_synthetic
from scripts.bench_serving import interviews
from scripts.common import measure_command, model_folder, print_row


def command(name: str, *settings: object) -> str:
    quiet = "--wandb=disabled" if name == "report" else "wandb=disabled"
    return "{:.1f} s, {:.2f} GB".format(*measure_command("-m", f"pere.{name}", *map(str, settings), quiet))


def whole_job(scratch: Path, rows: int, users: int, items: int, *settings: str) -> None:
    write_synthetic(scratch / "ratings.csv", rows, users, items)
    data, model = f"dataset.path={scratch}/ratings.csv", f"model={scratch}/model"
    costs = [command("train", data, model, *settings)]
    for method in ("bayes", "pere"):
        costs.append(
            command(
                "evaluate",
                model,
                f"method={method}",
                "users=real",
                "questions=20",
                f"out={scratch}/runs/{method}",
            )
        )
    costs.append(command("report", scratch / "runs"))
    kept = len(json.loads(next(scratch.glob("model/items-*")).read_bytes()))
    rounds = 1000 * np.quantile(interviews(scratch / "model", "bayes")[1], [0.5, 0.95])
    print_row(f"{rows:,}", f"{users:,}", f"{kept:,}", *costs, "{:.1f}, {:.1f}".format(*rounds))


def tenfold(scratch: Path) -> None:
    """LightGCN stops after one check, so that each size does the same work."""
    rows, users, items = 100_000, 2000, 1000
    for sizes in (
        (rows, users, items),
        (10 * rows, 10 * users, items),
        (rows, users, 10 * items),
        (10 * rows, users, 10 * items),
    ):
        whole_job(scratch, *sizes, "embeddings.checks=1")


def million_items(scratch: Path) -> None:
    """With given embeddings and bayes alone, since this is about serving."""
    vectors = np.random.default_rng(0).normal(size=(1_100_000, 64)).astype(np.float32)
    np.savez(scratch / "vectors.npz", ids=np.arange(len(vectors)), vectors=vectors)
    write_synthetic(scratch / "ratings.csv", 5_000_000, 10_000, len(vectors) - 50)
    settings = [
        f"dataset.path={scratch}/ratings.csv",
        f"embeddings.path={scratch}/vectors.npz",
        "live=[bayes]",
    ]
    cost = command("train", *settings, "holdout=0.01", f"model={scratch}/model")
    kept = len(json.loads(next(scratch.glob("model/items-*")).read_bytes()))
    rounds = 1000 * np.quantile(interviews(scratch / "model", "bayes")[1], [0.5, 0.95])
    print_row(f"{kept:,} items", f"train: {cost}", "a round: {:.1f} ms, 95%: {:.1f}".format(*rounds))


def many_users(scratch: Path, model: Path) -> None:
    for repeats in (2, 20):
        cost = command(
            "evaluate", f"model={model}", "method.box=0.25", f"users.repeats={repeats}", f"out={scratch}/run"
        )
        print_row(
            f"{json.loads((scratch / 'run/summary.json').read_text())['interviews']:,} simulated interviews",
            cost,
        )


def main(names: list[str]) -> None:
    gowalla = model_folder("gowalla") if "users" in names else Path()
    runs = {
        "tenfold": tenfold,
        "ml-20m": lambda scratch: whole_job(scratch, 20_000_000, 138_000, 27_000),
        "items": million_items,
        "users": lambda scratch: many_users(scratch, gowalla),
    }
    print_row(
        "rows",
        "users",
        "items",
        "train",
        "evaluate bayes",
        "evaluate pere",
        "report",
        "round ms: median, 95%",
    )
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["PERE_HOME"] = scratch
            runs[name](Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:] or ["tenfold", "ml-20m", "items", "users"])
