"""Comparing finished evaluations."""
