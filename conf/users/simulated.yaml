# Users who like their nearest items and dislike any other that they have experienced.
_target_: pere.eval.simulated.Simulated
count: null # interview only this many test users
repeats: 1 # interview each user again with fresh draws
flip: 0 # the chance that a like or dislike is reversed
liked: 80
hide: 0.3 # share of the likes kept as targets; 0 is the paper's rule
kappa: null # null takes the model's maximum-likelihood estimate
