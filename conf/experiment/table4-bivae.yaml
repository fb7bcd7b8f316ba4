# @package _global_
# The sigmoid against tanh, with BiVAE.
defaults:
  - /paper@_global_
  - override /embeddings: bivae
  - override /cube: minmax
  - override /users: authors
  - _self_

report_metrics: [ndcg@10, hr@1, auc_within@10, ndcg_hits@10, ndcg_hits@30, map_hits@5, mrr@30]
hydra:
  sweeper:
    params:
      dataset: amazon-books-ratings
      method.link: sigmoid,tanh
