# @package _global_
# The most popular items against PERE.
defaults:
  - /paper@_global_
  - override /embeddings: lightgcn
  - override /cube: minmax
  - override /users: authors
  - _self_

embeddings:
  loss: bpr
hydra:
  sweeper:
    params:
      dataset: amazon-books
      method: popular,pere
