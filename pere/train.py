"""python -m pere.train: learn embeddings from a data set and save the model."""

from pere.cli.launch import launch
from pere.cli.train_job import train_job

if __name__ == "__main__":
    launch("train", train_job)
