"""Keeping users' text as text."""

import re

# Control characters, and those that turn the direction of the rest of a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line with nothing that a terminal would obey."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def spreadsheet_text(text: str) -> str:
    """An apostrophe stops a spreadsheet from running a cell as a formula."""
    return re.sub(r"^(?=\s*[-=+@])", "'", text)
