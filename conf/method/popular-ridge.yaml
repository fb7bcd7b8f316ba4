# The most popular items, ranked by ridge regression.
defaults: [/centre@_here_, _self_]
_target_: pere.methods.ridge.PopularRidge
name: popular-ridge
penalty: auto
