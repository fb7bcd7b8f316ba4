"""Interviews with one person at a time, on the engine that evaluation uses."""
