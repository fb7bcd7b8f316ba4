"""Benchmarks and reproduction. They allocate memory as the commands do."""

from pere.cli.launch import use_huge_pages

use_huge_pages()
