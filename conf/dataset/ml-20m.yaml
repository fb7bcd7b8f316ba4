# MovieLens 20M (Harper and Konstan 2015).
name: ml-20m
like_from: 4
min_ratings: 1
min_item_ratings: 1
