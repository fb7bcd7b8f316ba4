# @package _global_
# Quality against questions asked.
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
      questions: 25,50,100
