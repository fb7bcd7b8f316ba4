"""Data sets: reading, downloading and splitting them."""
