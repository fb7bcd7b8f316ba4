# Nearest in the cube is highest dot product.
name: ranked
span: 5 # users' standard deviations from the centre to a face
