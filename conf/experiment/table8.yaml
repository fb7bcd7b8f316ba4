# @package _global_
# Significance tests of PERE against each baseline.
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
      method: rmv,dpe,peo,dre,cdpp,pere
