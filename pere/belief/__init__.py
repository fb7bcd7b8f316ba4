"""The belief that `bayes` keeps about a user: taste classes and Gaussian factors."""
