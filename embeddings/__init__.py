"""Collaborative-filtering embeddings and the maps into the cube. A sparse matrix in, arrays out."""
