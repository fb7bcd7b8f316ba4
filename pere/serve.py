"""python -m pere.serve: serve a model's questionnaire and its HTTP API."""

from pere.cli.launch import launch
from pere.cli.live_jobs import serve_job

if __name__ == "__main__":
    launch("serve", serve_job)
