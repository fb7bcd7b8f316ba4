# Check-ins (Cho, Myers and Leskovec 2011). No ratings: every row is a like.
name: gowalla
like_from: 4
min_ratings: 1
min_item_ratings: 1
