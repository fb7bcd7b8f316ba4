# BiVAE (Truong, Salah and Lauw 2021).
name: bivae
dim: 64
hidden: 100
batch_size: 128
learning_rate: 0.001
kl_weight: 1
checks: 100 # stop after this many validation checks, whole epochs and at least 300 steps apart
patience: 8 # or after this many without a better score
seed: 0
