"""Find a folder's sample sheet, and match its rows to the folder's files."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from biorepro._errors import InputError, some
from biorepro.data._dataset import Note
from biorepro.data._labels import fold, unify, words
from biorepro.data.evidence._headers import is_identifier_name, is_patient_name
from biorepro.data.folders._listing import split_suffix
from biorepro.data.tables._grid import SUFFIXES, WORKBOOKS, Grid, read_grid

PEEK = 2048  # bytes
LABEL_NAMES = (  # the surest first
    "(?:class )?label|class(?: name)?|diagnosis",
    "group|condition|(?:disease )?status|outcome|disease|category|(?:cell )?type|phenotype|target",
)


def _key(name: str) -> str:
    """Ignore case, spacing, and the leading zeros that a spreadsheet takes from a number."""
    return re.sub(r"^0+(?=\d+$)", "", fold(name).replace("\\", "/").removeprefix("./"))


class FileIndex:
    """Look up files as people write them: with or without their folders and extension.

    >>> index = FileIndex(["ill/007.txt", "ill/a.txt", "well/a.txt"])
    >>> index.find("7"), index.find("C:/data/well/A.txt"), index.find("a")
    (['ill/007.txt'], ['well/a.txt'], ['ill/a.txt', 'well/a.txt'])
    """

    def __init__(self, names: Collection[str]) -> None:
        self.names = set(names)
        self._whole: dict[str, list[str]] = defaultdict(list)
        self._tails: dict[str, list[str]] = defaultdict(list)
        for name in names:
            for whole in {name, split_suffix(name)[0]}:
                self._whole[_key(whole)].append(name)
                for tail in self._tails_of(whole):
                    self._tails[tail].append(name)

    @staticmethod
    def _tails_of(path: str) -> list[str]:
        parts = re.split(r"[/\\]", path)
        return [_key("/".join(parts[i:])) for i in range(1, len(parts))]

    def find(self, text: str) -> list[str]:
        """Give the files that a cell may mean."""
        if text in self.names:
            return [text]
        key = _key(text)
        longer = (self._whole[tail] for tail in self._tails_of(text) if tail in self._whole)
        return self._whole.get(key) or self._tails.get(key) or next(longer, [])


def file_column(grid: Grid, index: FileIndex) -> str | None:
    """Find the column that names the most files, if one names any."""

    def score(column: str) -> tuple[int, bool, bool]:
        found = {name for cell in grid.column(column) for name in index.find(cell)}
        # With files called 1.txt, 2.txt and so on, a row counter or a patient number matches too.
        return len(found), "file" in words(column), is_identifier_name(column)

    scores = {column: score(column) for column in grid.header}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][0] else None


def find_sheets(folder: Path, names: Sequence[str], index: FileIndex) -> list[str]:
    """List the tables at the top of a folder that name its files."""

    def mentions_files(path: Path) -> bool:
        # A glance spares us from parsing each of a thousand spectra as a table.
        with path.open("rb") as stream:
            head = stream.read(PEEK).replace(b"\0", b"").decode(errors="ignore")
        lines = [line for line in head.splitlines() if line.strip()]
        numeric = [line for line in lines if re.fullmatch(r"[-+\d.,;eE\s]+", line)]
        if 2 * len(numeric) <= len(lines):
            return True
        cells = (re.split(r"[,;\s]+", line) for line in numeric[:20])
        return sum(any(map(index.find, row)) for row in cells) > min(len(numeric), 20) / 2

    def is_sheet(name: str) -> bool:
        try:
            if split_suffix(name)[1] not in WORKBOOKS and not mentions_files(folder / name):
                return False
            grid = read_grid(folder / name)
        except (InputError, OSError) as error:
            if re.search("sample ?s(?:heet)?$|labels|meta ?data", words(split_suffix(name)[0])):
                raise InputError(str(error)) from error
            return False  # it is counted with the other files that are not samples
        if (column := file_column(grid, index)) is None:
            return False
        # A spectrum's counts may be the names of numbered files, too.
        numbers = all(re.fullmatch(r"[-+\d.,eE]+", cell) for cell in grid.row(-1))
        return not numbers or is_identifier_name(column)

    return [n for n in names if "/" not in n and split_suffix(n)[1] in SUFFIXES and is_sheet(n)]


def label_column(grid: Grid, columns: Sequence[str], *, required: bool) -> str | None:
    """Pick, among some columns, the one that is plainly the class."""
    for pattern in LABEL_NAMES:
        if named := [column for column in columns if re.fullmatch(pattern, words(column))]:
            columns, required = named, True
            break
    if required and len(columns) != 1:
        listed = some(f'"{column}"' for column in columns or grid.header)
        raise InputError(f"{grid.where}: which column holds the class? Give --label, of {listed}.")
    return columns[0] if required else None


def patient_column(grid: Grid, columns: Sequence[str]) -> str | None:
    """Pick the column that names patients, or else an identifier that repeats."""
    filled = {column: list(filter(None, unify(grid.column(column)))) for column in columns}
    sizes = {column: len(set(cells)) for column, cells in filled.items() if len(set(cells)) > 1}
    patients = [column for column in sizes if is_patient_name(column)]
    repeating = [c for c, size in sizes.items() if is_identifier_name(c) and size < len(filled[c])]
    return min(patients or repeating, key=sizes.__getitem__, default=None)


def match_rows(
    grid: Grid, index: FileIndex, file: str, label: str | None
) -> tuple[dict[str, int], list[Note]]:
    """Give the row of each file that the sheet names, and a note on the rows that name none."""
    labels = grid.column(label) if label else [""] * len(grid.rows)
    rows: dict[str, int] = {}
    missing = []
    for i, cell in enumerate(grid.column(file)):
        found = index.find(cell)
        if len(found) > 1:
            found = index.find(f"{labels[i]}/{cell}") or found
        if len(found) > 1:
            raise InputError(
                f'{grid.where}, row {grid.rows[i]}: "{cell}" could be {some(found)}. '
                "Write the file's folder and extension too."
            )
        if not found:
            missing.append(cell or f"row {grid.rows[i]}")
        elif grid.row(rows.setdefault(found[0], i)) != grid.row(i):
            raise InputError(
                f"{grid.where}: rows {grid.rows[rows[found[0]]]} and {grid.rows[i]} both name "
                f"{found[0]}, and differ. Keep one row for each file."
            )
    if not rows:
        raise InputError(
            f'{grid.where}, column "{file}" names none of the files. '
            f"It has {some(missing[:2])}; the folder has {some(sorted(index.names)[:2])}."
        )
    what = f"{len(missing)} row{'s' * (len(missing) > 1)} of {grid.where} ({some(missing)})"
    return rows, [Note("dropped", what, "there is no such file", len(missing))] if missing else []
