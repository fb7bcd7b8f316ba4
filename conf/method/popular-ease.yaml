# The most popular items, ranked by EASE (Steck 2019).
defaults: [/centre@_here_, _self_]
_target_: pere.methods.ease.PopularEase
name: popular-ease
penalty: auto
dislike_weight: auto # where a like counts 1
popularity_weight: auto
