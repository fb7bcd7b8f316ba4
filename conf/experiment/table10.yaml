# @package _global_
# A DPP list of 100 against PERE.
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
      dataset: gowalla,amazon-books
      method: dpp,pere
