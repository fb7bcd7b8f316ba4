# MovieLens 10M (Harper and Konstan 2015).
name: ml-10m
like_from: 4
min_ratings: 1
min_item_ratings: 1
