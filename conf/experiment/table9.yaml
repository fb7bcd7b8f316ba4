# @package _global_
# The burn-in lists alone.
defaults:
  - /paper@_global_
  - override /embeddings: lightgcn
  - override /cube: minmax
  - override /users: authors
  - _self_

embeddings:
  loss: bpr
questions: 50
report_metrics: [ndcg@10, hr@5, hr@10, auc_within@5, auc_within@10, ndcg_hits@10, ndcg_hits@30, map_hits@5, mrr@30]
hydra:
  sweeper:
    params:
      dataset: gowalla,amazon-books
      method: rmv,dre,kmedoids,dpp
