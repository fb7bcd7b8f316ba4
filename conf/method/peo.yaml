# Pairs by optimal design (after Sepliarskaia et al. 2018).
defaults: [/centre@_here_, _self_]
_target_: pere.methods.peo.Peo
name: peo
among: auto # pairs are drawn from this many of the most popular askable items
penalty: auto
step: auto # how far in the cube a unit of the estimate moves the user
