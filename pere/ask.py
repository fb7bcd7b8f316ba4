"""python -m pere.ask: answer a model's questions in the terminal."""

from pere.cli.launch import launch
from pere.cli.live_jobs import ask_job

if __name__ == "__main__":
    launch("ask", ask_job)
