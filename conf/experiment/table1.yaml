# @package _global_
# Amazon-Books with BiVAE.
defaults:
  - /paper@_global_
  - override /embeddings: bivae
  - override /cube: minmax
  - override /users: authors
  - _self_

hydra:
  sweeper:
    params:
      dataset: amazon-books-ratings
      method: rmv,dpe,peo,dre,cdpp,pere
