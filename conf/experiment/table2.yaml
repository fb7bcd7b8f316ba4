# @package _global_
# Amazon-Books with LightGCN.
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
      method: rmv,dpe,peo,dre,cdpp,pere
