# Item vectors from a model that you already have: a table of ids and numbers, or an .npz of ids and vectors.
name: file
path: null
id_column: null
seed: 0
