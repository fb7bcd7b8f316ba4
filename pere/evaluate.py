"""python -m pere.evaluate: interview a model's test users and score their recommendations."""

from pere.cli.evaluate_job import evaluate_job
from pere.cli.launch import launch

if __name__ == "__main__":
    launch("evaluate", evaluate_job)
