# @package _global_
# The chance of experience against distance.
illustration: experience
