"""Recommendations for new users from a few like / dislike / skip questions.

Tensor shapes are written in brackets with these letters throughout:

    B  users in a batch        N  items, most popular first     d  dimensions
    U  users in a group        P  items that may be asked       T  questions asked so far
    L  a user's likes          D  a user's dislikes             k  length of a list

An *id* is the user's own name for a user or item, always a string. An *item* or *user* in a tensor is a
row position.
"""

__version__ = "0.1.0"
