# KGAT's split of Amazon Books (Wang et al. 2019), from local files only. No ratings.
name: amazon-book-kgat
like_from: 4
min_ratings: 1
min_item_ratings: 1
