# Rectangular maximal volume (Fonarev et al. 2016).
defaults: [/centre@_here_, _self_]
_target_: pere.methods.rmv.RectMaxvol
name: rmv
penalty: auto
rank_share: auto # the rank of the factorisation, as a share of the budget
