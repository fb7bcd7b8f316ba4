"""The leaf that every other package may import."""
