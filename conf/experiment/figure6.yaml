# @package _global_
# The region of a user in two dimensions.
illustration: region
