# The simulator of the paper's released code. It implies cube=minmax.
_target_: pere.eval.simulated.Authors
count: 300 # interview only this many test users
repeats: 1 # interview each user again with fresh draws
flip: 0 # the chance that a like or dislike is reversed
catalogue: 15000
liked: 200
targets: 80
kappa: null # null takes the authors' value: Gowalla 16, Amazon 21, BiVAE 17
asked_leave: false # whether asked items leave the list and the targets
