"""Estimate how much room a text takes in a chart, in any script and with no font at hand."""

import textwrap
from unicodedata import east_asian_width

from biorepro.report.text._wording import shorten

LETTER = 6.6  # the mean width of a character at 12 px, on the generous side
CAPITAL = 8.6
IDEOGRAPH = 12.2
MAX_LENGTH = 400  # no name is longer, though a list of protein accessions can be


def text_width(text: str) -> float:
    """Give the width of a line in pixels."""
    return sum(map(_letter_width, text))


def wrap(text: str, room: float) -> list[str]:
    """Break a text into one or more lines that each fit into `room` pixels.

    >>> wrap("acute myeloid leukaemia", 100), wrap("急性髓系白血病", 50)
    (['acute myeloid', 'leukaemia'], ['急性髓系', '白血病'])
    """
    text = shorten(text, MAX_LENGTH)
    for length in range(int(room / LETTER), 1, -1):
        lines = textwrap.wrap(text, length) or [""]
        if max(map(text_width, lines)) <= room:
            return lines
    return list(text)


def _letter_width(letter: str) -> float:
    if east_asian_width(letter) in ("W", "F"):
        return IDEOGRAPH
    return CAPITAL if letter.isupper() else LETTER
