# The most popular items.
defaults: [/centre@_here_, _self_]
_target_: pere.methods.lists.Popular
name: popular
