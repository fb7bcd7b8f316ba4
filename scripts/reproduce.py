"""Run and report the paper's recipes: python -m scripts.reproduce [table3 ...] [key=value ...]

A data set that can be neither found nor downloaded is named and skipped. Finished runs are not repeated.
"""

import subprocess
import sys
from functools import cache
from pathlib import Path

from hydra import compose, initialize_config_module

import pere.conf
from pere.core.errors import MissingDataError
from pere.data.dataset import Dataset

RECIPES = sorted(path.stem for path in (Path(pere.conf.__file__).parent / "experiment").glob("*.yaml"))


@cache
def is_available(dataset: str) -> bool:
    try:
        Dataset(dataset).files()
    except MissingDataError as error:
        print(error, flush=True)
        return False
    return True


def reproduce(recipe: str, overrides: list[str]) -> str:
    """Runs the recipe and says how it went."""
    with initialize_config_module("pere.conf", version_base="1.3"):
        config = compose("evaluate", [f"experiment={recipe}"], return_hydra_config=True)
    given = dict(override.split("=", 1) for override in overrides)
    out = f"{given.pop('out', 'outputs/paper')}/{recipe}"
    if config.illustration:
        return "done" if _run("pere.evaluate", f"experiment={recipe}", f"out='{out}'") else "FAILED"

    wanted = given.get("dataset", config.hydra.sweeper.params.dataset).split(",")
    present = [name for name in wanted if is_available(name)]
    absent = f"no data for {', '.join(name for name in wanted if name not in present)}"
    if not present:
        return f"skipped: {absent}"
    settings = [f"{key}={value}" for key, value in (given | {"dataset": ",".join(present)}).items()]
    finished = _run("pere.evaluate", f"experiment={recipe}", *settings, f"out='{out}'")
    reported = _run("pere.report", out)
    return ("done" if finished and reported else "FAILED") + ("" if present == wanted else f"; {absent}")


def _run(*command: str) -> bool:
    return subprocess.run([sys.executable, "-m", *command], check=False).returncode == 0


def main() -> None:
    overrides = [word for word in sys.argv[1:] if "=" in word]
    recipes = [word for word in sys.argv[1:] if "=" not in word] or RECIPES
    if unknown := set(recipes) - set(RECIPES):
        sys.exit(f"There is no recipe {unknown.pop()}. Choose from: {', '.join(RECIPES)}")
    outcomes = {recipe: reproduce(recipe, overrides) for recipe in recipes}
    for recipe, outcome in outcomes.items():
        print(f"{recipe}: {outcome}")
    sys.exit(any("FAILED" in outcome for outcome in outcomes.values()))


if __name__ == "__main__":
    main()
