"""Build the wandb comparison dashboard: python -m scripts.dashboard ENTITY [PROJECT] [--save]

Without --save it only lists the panels. Saving needs a wandb login.
"""

import argparse

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces


def build(entity: str, project: str) -> workspaces.Workspace:
    def section(name: str, *contents: object) -> workspaces.Section:
        return workspaces.Section(name=name, panels=list(contents), is_open=True)

    def curves(x: str, *names: str) -> list[panels.LinePlot]:
        return [panels.LinePlot(title=name, x=x, y=[name]) for name in names]

    def final(*names: str) -> list[panels.BarPlot]:
        return [panels.BarPlot(title=f"final {name}", metrics=[name]) for name in names]

    return workspaces.Workspace(
        entity=entity,
        project=project,
        name="Comparison of elicitation methods",
        sections=[
            section("Quality against questions asked", *curves("asked", "ndcg@10", "recall@10", "mrr@10")),
            section("At the end", *final("ndcg@10", "coverage", "seconds")),
            section("Table", panels.WeavePanelSummaryTable(table_name="comparison")),
            section("Answers", *curves("asked", "likes", "dislikes", "skips")),
            section("Region", *curves("asked", "radius", "distance")),
            section("Training", *curves("epoch", "loss", "validation")),
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entity")
    parser.add_argument("project", nargs="?", default="pere")
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    workspace = build(arguments.entity, arguments.project)
    for part in workspace.sections:
        print(f"{part.name}: {len(part.panels)} panels")
    if arguments.save:
        print(workspace.save().url)
