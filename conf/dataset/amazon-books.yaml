# LightGCN's Amazon-Book (He and McAuley 2016). No ratings: every row is a like.
name: amazon-books
like_from: 4
min_ratings: 1
min_item_ratings: 1
