"""Simulated and real users, metrics and significance. Tensors in, tables out."""
