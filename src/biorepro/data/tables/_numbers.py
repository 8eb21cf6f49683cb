"""Read one cell as a number, however people, spreadsheets and laboratories write it."""

import re

import numpy as np

from biorepro.data._labels import DASHES, GAPS, fold

LIMIT = r"(?:[<>]=?|[≤≥＜＞])"
_BEFORE, _AFTER = rf"(?m)^{LIMIT}? *[-+−]?", r"(?:[eE][-+]?\d+)? ?%?$"
_TWO_WAYS = r"[1-9]\d{0,2}[MARK]\d{3} ?%?$"  # 1,234 is a decimal or a thousand
UNCLEAR = {mark: re.compile(_BEFORE + _TWO_WAYS.replace("MARK", mark)) for mark in ".,"}
_DECIMAL = {
    mark: re.compile(
        rf"{_BEFORE}(?!{_TWO_WAYS.replace('MARK', mark)})[\d{other}' ]*[{mark}]\d+{_AFTER}"
    )
    for mark, other in (".,", ",.")
}
_NUMBER = re.compile(
    rf"{LIMIT}? *(?P<sign>[-+]?)"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?P<by>[.,'’ ])\d{3}(?:(?P=by)\d{3})*)|(?P<plain>\d*))"
    r"(?:(?!(?P=by))[.,](?P<fraction>\d*))?(?P<power>[eE][-+]?\d+)? ?%?"
)
_PLAIN_SIGNS = str.maketrans("−–\xa0\u202f\u2009", "--   ", "\u200b\ufeff")
_PLAIN_SIGNS |= {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width characters
_TITRE = re.compile(rf"(?P<limit>{LIMIT})? ?1 ?[:/] ?(?P<dilution>[1-9]\d*)")
_DURATION = re.compile(
    r"(?:(?P<days>\d+) days?,? )?(?P<h>\d+):(?P<min>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?"
)
_BELOW = re.compile(  # for folded text
    r"(?:<=?|≤)[a-z.]*|oor<|below(?:the)?(?:detect|limit|quanti|range|l).*|b(?:l?loq|lq|ql|dl|lo?d)"
    r"|(?:not|non-?|un)detect(?:ed|able)|neg(?:ative?)?\.?|non-?reactive"
)
_ABOVE = re.compile(r"(?:>=?|≥)[a-z.]*|oor>|above(?:the)?(?:detect|limit|quanti|range|u).*|alo?q")


def read_number(cell: str, mark: str = ".") -> float:
    """Read one cell, or give infinity if it is no number. `mark` settles cells such as "1,234".

    >>> [read_number(cell) for cell in ("<0.5", "1,5", "1,234", "1.234,5", "1.2.5")]
    [0.5, 1.5, 1234.0, 1234.5, inf]
    """
    match = _NUMBER.fullmatch(cell.translate(_PLAIN_SIGNS))
    if not match or not (match["grouped"] or match["plain"] or match["fraction"]):
        return np.inf
    whole, fraction = match["plain"], match["fraction"]
    if match["grouped"]:
        parts = match["grouped"].split(match["by"])
        if fraction is None and match["by"] in ({".", ","} if match["power"] else {mark}):
            if len(parts) > 2:
                return np.inf  # what a spreadsheet makes of a decimal in another locale
            parts, fraction = parts[:1], parts[1]
        whole = "".join(parts)
    return float(f"{match['sign']}{whole}.{fraction or 0}{match['power'] or ''}")


def read_titre(cell: str) -> float:
    """Read a titre as its dilution, or give infinity. One past a limit is a step further.

    >>> [read_titre(cell) for cell in ("1:40", "1/160", "<1:40", "≥1:640", "24:02")]
    [40.0, 160.0, 20.0, 640.0, inf]
    """
    match = _TITRE.fullmatch(cell.translate(_PLAIN_SIGNS))
    if not match:
        return np.inf
    return float(match["dilution"]) * {"<": 0.5, ">": 2}.get(match["limit"], 1)


def read_duration(cell: str) -> float:
    """Read a duration as minutes, or give infinity.

    >>> [read_duration(cell) for cell in ("1:30", "0:02:30", "1 day, 2:00:00")]
    [90.0, 2.5, 1560.0]
    """
    match = _DURATION.fullmatch(cell)
    if not match:
        return np.inf
    days, hours, minutes, seconds = map(float, match.groups("0"))
    return (24 * days + hours) * 60 + minutes + seconds / 60


def is_below_range(cell: str) -> bool:
    """Tell whether a cell says that there was too little to measure.

    >>> [is_below_range(cell) for cell in ("< LOD", "BLQ", "not detected", "ND")]
    [True, True, True, False]
    """
    return bool(_BELOW.fullmatch(fold(cell)))


def is_above_range(cell: str) -> bool:
    """Tell whether a cell says that there was too much to measure, as ">ULOQ" does."""
    return bool(_ABOVE.fullmatch(fold(cell)))


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell)) and any(map(str.isdigit, cell))


def is_word(cell: str) -> bool:
    """Tell whether a cell has no place among measurements, as a name or a unit has not."""
    if is_number(cell) or fold(cell) in GAPS or cell in DASHES:
        return False
    return not (is_below_range(cell) or is_above_range(cell) or read_number(cell) < np.inf)


def decimal_marks(text: str) -> str:
    """Give the marks that some line of a text uses beyond doubt as its decimal mark."""
    return "".join(mark for mark in ".," if mark in text and _DECIMAL[mark].search(text))
