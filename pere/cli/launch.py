"""Starting a command under Hydra, with short messages for the errors that users can mend."""

import argparse
import os
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import CompactHydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pere.core.errors import PereError

OmegaConf.register_new_resolver(
    "sweep_folder", lambda out: str(Path(out or "outputs/sweep").expanduser()), replace=True
)


def launch(config_name: str, job: Callable[[DictConfig], None]) -> None:
    use_huge_pages()
    if sys.version_info >= (3, 14):
        argparse.ArgumentParser._check_help = lambda *_: None  # Hydra 1.3's lazy help text fails the check

    sys.argv[1:] = map(_quote_path, sys.argv[1:])

    def task(config: DictConfig) -> None:
        _run_job(partial(job, config))

    try:
        hydra.main("pkg://pere.conf", config_name, version_base="1.3")(task)()
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)


def use_huge_pages() -> None:
    """Large tensors are allocated faster on huge pages. torch reads this once, when it is imported."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def in_sweep() -> bool:
    return HydraConfig.get().mode == RunMode.MULTIRUN


def _quote_path(argument: str) -> str:
    """Hydra would read `2027_01_02` as a number and stop at an accent, so a bare path is quoted for it."""
    key, equals, path = argument.partition("=")
    if key not in ("model", "out") or not equals or path in ("", "null") or path[0] in "'\"":
        return argument
    swept = key == "model" and not {"-m", "--multirun"}.isdisjoint(sys.argv)
    paths = path.split(",") if swept else [path]
    return f"{key}={','.join(QuotedString(one, Quote.single).with_quotes() for one in paths)}"


def _run_job(job: Callable[[], None]) -> None:
    """Hydra lets a sweep go on past a failed job but reports only the first, so each is printed here."""
    try:
        job()
    except (PereError, OSError, OmegaConfBaseException) as error:
        if in_sweep():
            print(f"Failed: {' '.join(HydraConfig.get().overrides.task)}: {error}", file=sys.stderr)
        raise CompactHydraException(str(error)) from None
    except Exception:
        if in_sweep():
            traceback.print_exc()
        raise
