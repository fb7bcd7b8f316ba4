"""An evaluation's summary as a table in the terminal."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

_SHOWN = ("ndcg", "ndcg_hits", "recall", "precision", "hr", "map", "mrr", "auc")


def console() -> Console:
    """Prints text as it is, and never squeezes a table to fit."""
    return Console(markup=False, highlight=False, emoji=False, width=200)


def print_run(summary: dict[str, Any]) -> None:
    rounds = summary["rounds"]
    metrics = [name for name in _SHOWN if f"{name}@10" in summary["metrics"]]
    region = [name for name in ("radius", "distance") if name in rounds[0]]
    table = Table(box=box.SIMPLE_HEAD, padding=0, pad_edge=False, show_edge=False, collapse_padding=True)
    for heading in ("asked", *metrics, *region):
        table.add_column(f" {heading}", justify="right")
    for row in rounds if summary["questions"] else rounds[-1:]:
        cells = [_number(row["metrics"][f"{name}@10"]) for name in metrics]
        cells[0] += f" ±{_number(row['intervals']['ndcg@10'])}"
        cells += [_number(row[name]) for name in region]
        table.add_row(str(row["questions"] or "none"), *(f" {cell}" for cell in cells))

    out = console()
    left_out = f" ({summary['left_out']:,} left out: no target)" if summary["left_out"] else ""
    kind = "synthetic" if summary["synthetic"] and summary["protocol"]["name"] == "real" else ""
    out.print(
        f"{summary['method']} with {summary['users']:,} {kind or summary['protocol']['name']} users{left_out}. "
        "Metrics at 10; ± is the 95% interval."
    )
    out.print(table)
    answers = ", ".join(f"{count:.1f} {name}" for name, count in summary["answers"].items())
    out.print(f"Per user: {answers}. Interviews took {summary['seconds']:.1f} s on {summary['device']}.")
    if summary["tuned"]:
        out.print(
            "Set automatically: " + ", ".join(f"{name}={value}" for name, value in summary["tuned"].items())
        )


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
