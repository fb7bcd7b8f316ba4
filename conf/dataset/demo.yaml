# Synthetic films and viewers, generated from a fixed seed.
name: demo
like_from: 4
min_ratings: 1
min_item_ratings: 1
