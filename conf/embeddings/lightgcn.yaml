# LightGCN (He et al. 2020).
name: lightgcn
dim: 64
layers: 3
loss: softmax # or bpr, the paper's, which is slower
batch_size: null # null is a 25th of the likes, and at least 32768
learning_rate: null # null is 0.1 for softmax and 0.3 for bpr
annealing: null # multiplies the learning rate at each step; null is 1 for softmax and 0.998 for bpr
decay: 1e-4 # bpr only
negatives: 512 # softmax only
temperature: 0.1 # softmax only
checks: 100 # stop after this many validation checks, 25 steps apart or 100 for bpr
patience: 4 # or after this many without a better score
seed: 0
