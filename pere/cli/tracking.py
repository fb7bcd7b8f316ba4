"""Logging to wandb. Unless the mode is online, nothing prompts and nothing leaves the machine."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from pere.cli.options import Tracking
from pere.core.errors import PereError
from pere.store.folders import home_folder

if TYPE_CHECKING:
    import pandas as pd

Log = Callable[[dict[str, Any]], None]


@contextmanager
def track(tracking: Tracking, job_type: str, name: str, config: dict[str, Any], step: str) -> Iterator[Log]:
    """A wandb run under $PERE_HOME/wandb whose curves are drawn against the logged value `step`."""
    if tracking.mode == "disabled":
        yield lambda values: None
        return
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb

    offline = tracking.mode == "offline"
    home_folder().mkdir(parents=True, exist_ok=True)
    try:
        run = wandb.init(
            project=tracking.project,
            entity=tracking.entity,
            group=tracking.group,
            job_type=job_type,
            name=name,
            config=config,
            dir=home_folder(),
            mode=tracking.mode,
            settings=wandb.Settings(silent=offline, console="off", x_disable_stats=offline),
        )
    except wandb.Error as error:
        raise PereError(f"wandb could not start: {error} Use wandb=offline or wandb=disabled.") from error
    exit_code = 1
    try:  # `with run` would print a traceback for every error, Ctrl-C included
        run.define_metric("*", step_metric=step)
        yield run.log
        exit_code = 0
    finally:
        run.finish(exit_code)


def log_evaluation(tracking: Tracking, name: str, config: dict[str, Any], summary: dict[str, Any]) -> None:
    rows = [
        {"asked": row["questions"], **row["metrics"], **row["answers"]}
        | {key: row[key] for key in ("radius", "distance") if key in row}
        for row in summary["rounds"]
    ]
    rows[-1] |= {key: summary[key] for key in ("seconds", "coverage")}
    with track(tracking, "evaluate", name, config | {"synthetic": summary["synthetic"]}, "asked") as log:
        for row in rows:
            log(row)


def log_groups(tracking: Tracking, name: str, config: dict[str, Any], table: "pd.DataFrame") -> None:
    """A curve against the list's length for each measure and method."""
    means = table.drop(columns="group").groupby(["length", "method"]).mean().unstack()
    with track(tracking, "groups", name, config, "length") as log:
        for length, row in means.iterrows():
            log(
                {"length": length}
                | {f"{measure}/{method}": value for (measure, method), value in row.items()}
            )


def log_table(tracking: Tracking, name: str, table: "pd.DataFrame") -> None:
    if tracking.mode != "disabled":
        with track(tracking, "report", name, {}, step="_step") as log:
            import wandb

            log({name: wandb.Table(dataframe=table)})
