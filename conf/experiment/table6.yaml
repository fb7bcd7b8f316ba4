# @package _global_
# Flipped answers.
defaults:
  - /paper@_global_
  - override /embeddings: lightgcn
  - override /cube: minmax
  - override /users: authors
  - _self_

embeddings:
  loss: bpr
report_metrics: [ndcg@10, hr@5, ndcg_hits@10, mrr@30]
hydra:
  sweeper:
    params:
      dataset: amazon-books
      method: dpe,rmv,pere
      users.flip: 0.1,0.5
