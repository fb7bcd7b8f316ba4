# MovieLens latest-small (Harper and Konstan 2015).
name: ml-latest-small
like_from: 4
min_ratings: 1
min_item_ratings: 1
