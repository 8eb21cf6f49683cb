"""How large a table may be."""

from biorepro._errors import InputError

MAX_BYTES = 500_000_000  # once unpacked
MAX_WORKBOOK_BYTES = 100_000_000  # on disk
MAX_CELLS = 30_000_000

_SHRINK = "Remove the rows and columns that the study does not need."


def check_bytes(n_bytes: int, where: str, *, is_workbook: bool = False) -> None:
    """Refuse a file that is too large."""
    limit = MAX_WORKBOOK_BYTES if is_workbook else MAX_BYTES
    if n_bytes > limit:
        raise InputError(f"{where} is over the limit of {limit // 10**6} MB. {_SHRINK}")


def check_cells(n_cells: int, where: str) -> None:
    """Refuse a table that has too many cells."""
    if n_cells > MAX_CELLS:
        raise InputError(f"{where} is over the limit of {MAX_CELLS:,} cells. {_SHRINK}")
