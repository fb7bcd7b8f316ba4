# What the commands that interview a person share. The training keys choose a model, as for pere.evaluate.
defaults:
  - common
  - dataset: demo
  - embeddings: lightgcn
  - cube: ranked
  - method: null # bayes or pere; null is the model's default
  - wandb: disabled
  - _self_

model: null # a model's folder. With neither this nor dataset=, the model trained last
seed: 0
