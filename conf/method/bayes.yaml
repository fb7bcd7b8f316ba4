# A belief learned from existing users, which every like, dislike and skip updates.
_target_: pere.methods.bayes.Bayes
name: bayes
askable: 3000 # only this many of the most popular items may be asked about
round_size: 5
classes: 1024 # at most a quarter of the training users, and likewise the factors
factors: 192
