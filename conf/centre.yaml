# Settings of every method that can rank by the Chebyshev centre.
askable: 3000 # only this many of the most popular items may be asked about
ranker: own # or chebyshev; the same, unless the method has a predictor of its own
box: auto # the side of the searched box, as a share of the cube's
skips: auto # whether skips cut like dislikes; auto: only where nobody can dislike
tolerance: 0 # the share of pairs that the centre may violate
tolerant_solver: relaxed # or exact
exact_seconds: 2 # the exact solver's time limit for each centre
