defaults:
  - common
  - dataset: demo
  - embeddings: lightgcn
  - cube: ranked
  - wandb: offline
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

model: null # a folder to save the model in; by default one under $PERE_HOME
seed: 0
embeddings:
  seed: ${seed}

hydra:
  sweep:
    dir: outputs/training
    subdir: .
  help:
    header: "python -m pere.train: learn embeddings from a data set and save the model.\n"
