# Amazon Reviews 2023, Books (Hou et al. 2024). Most of its users and items have a rating or two.
name: amazon-books-ratings
like_from: 4
min_ratings: 20
min_item_ratings: 20
