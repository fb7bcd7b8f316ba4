# Random askable items, drawn for each user.
defaults: [/centre@_here_, _self_]
_target_: pere.methods.lists.Random
name: random
