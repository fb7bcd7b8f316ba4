# @package _global_
# The gain at 50 against questions asked, as more answers are flipped.
defaults:
  - /paper@_global_
  - override /embeddings: lightgcn
  - override /cube: minmax
  - override /users: authors
  - _self_

embeddings:
  loss: bpr
cutoffs: [10, 50]
report_metrics: [ndcg@50, ndcg_hits@50]
hydra:
  sweeper:
    params:
      dataset: gowalla,amazon-books
      users.flip: 0,0.1,0.3,0.5
      questions: 10,25,50,100
