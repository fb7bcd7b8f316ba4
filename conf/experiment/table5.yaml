# @package _global_
# Real users with at least 40 ratings and nothing hidden. ML-1M is an addition to the paper's three.
defaults:
  - /paper@_global_
  - override /embeddings: lightgcn
  - override /cube: minmax
  - override /users: real
  - _self_

embeddings:
  loss: bpr
dataset:
  min_ratings: 40
users:
  hide: 0
hydra:
  sweeper:
    params:
      dataset: ml-1m,ml-10m,ml-20m,amazon-books-ratings
      method: rmv,dpe,peo,dre,cdpp,pere
