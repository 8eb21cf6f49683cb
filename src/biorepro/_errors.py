"""The error that users can fix, and the pieces of its messages."""

import difflib
from collections.abc import Iterable

MAX_SHOWN = 5


class InputError(ValueError):
    """A problem with the user's files or settings. The command line prints it with no traceback."""


def some(items: Iterable[object]) -> str:
    """List the first few items and count the rest.

    >>> some(range(7))
    '0, 1, 2, 3, 4 and 2 more'
    """
    names = [str(item) for item in items]
    shown = ", ".join(names[:MAX_SHOWN])
    return f"{shown} and {len(names) - MAX_SHOWN} more" if len(names) > MAX_SHOWN else shown


def suggest(name: str, known: Iterable[str]) -> str:
    """Write the sentence that follows an unknown name.

    >>> suggest("Diagnose", ["Age", "Diagnosis"])
    'Did you mean "Diagnosis"?'
    """
    by_key = {option.casefold(): option for option in known}
    if close := difflib.get_close_matches(name.casefold(), by_key, n=1):
        return f'Did you mean "{by_key[close[0]]}"?'
    return "Choose from " + some(f'"{option}"' for option in by_key.values()) + "."
