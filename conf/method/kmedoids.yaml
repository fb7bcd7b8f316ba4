# Weighted k-medoids (after Liu et al. 2011).
defaults: [/centre@_here_, _self_]
_target_: pere.methods.kmedoids.KMedoids
name: kmedoids
