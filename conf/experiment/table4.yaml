# @package _global_
# The sigmoid against tanh, with LightGCN.
defaults:
  - /paper@_global_
  - override /embeddings: lightgcn
  - override /cube: minmax
  - override /users: authors
  - _self_

embeddings:
  loss: bpr
report_metrics: [ndcg@10, hr@1, auc_within@10, ndcg_hits@10, ndcg_hits@30, map_hits@5, mrr@30]
hydra:
  sweeper:
    params:
      dataset: gowalla,amazon-books
      method.link: sigmoid,tanh
