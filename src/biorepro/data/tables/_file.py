"""From a table's files to rows, labels and numbers, whatever part each column plays."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from biorepro._errors import InputError, some, suggest
from biorepro.data._dataset import UNLABELED, Layout, Note, Samples
from biorepro.data._hints import Hints
from biorepro.data._labels import (
    Labels,
    check_label_pattern,
    class_in,
    encode_labels,
    fold,
    level_key,
)
from biorepro.data._source import Source, record_path
from biorepro.data.evidence._cohort import key
from biorepro.data.tables._grid import TOP, Grid
from biorepro.data.tables._numbers import decimal_marks, is_number
from biorepro.data.tables._read import read_for_model, read_labeled
from biorepro.data.tables.columns._columns import Columns, split_missing
from biorepro.data.tables.columns._matrix import encode, note_zeros, percentages_as_fractions
from biorepro.data.tables.formats._any import WORKBOOKS, Table, is_table
from biorepro.data.tables.formats._typed import catalog_of
from biorepro.data.tables.layouts._long import refuse_long, split_long, widen, widen_by_features
from biorepro.data.tables.layouts._margins import trim_margins
from biorepro.data.tables.layouts._visits import carry_forward, find_visits

MAX_CLASSES = 50
LABEL_NAMES = ("label", "class", "diagnosis", "target", "outcome")
_FEW_CLASSES = 10  # more than these need two samples each, on average


class Part(NamedTuple):
    """The samples of one file."""

    grid: Grid
    y: np.ndarray


@dataclass(kw_only=True)
class TableFile(Source):
    """The keys that say how a table is laid out and spelt, and the reading that they decide."""

    label: str = field(metadata={"help": "The column of classes. A blank cell is unlabeled."})
    label_pattern: str | None = key("A regular expression for the class within that text.")
    sheet: str | None = key("The workbook's sheet, or the file of a sample sheet.")
    long: str | None = key('A long table\'s columns of analytes and of values, as "Assay=NPX".')
    visits: str | None = key("The patient column, if first rows hold what does not change.")
    missing: list[str] = field(
        default_factory=list,
        metadata={"help": "More texts that mean a gap: in every feature, or as COLUMN=TEXT."},
    )
    decimal: str | None = key('The decimal mark, "." or ",", if the file leaves it in doubt.')
    test_path: str | None = key("A second table that holds a fixed test set.")

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Tell whether a path is a file in a table format."""
        return is_table(path.name) and path.is_file()

    @classmethod
    def locate(cls, table: Table, hints: Hints, base: Path) -> tuple[Self, list[Part], Labels]:
        """Decide how a file or a DataFrame is laid out, and read its rows and labels."""
        sheet = _as_sheet(hints.sheet, table, Path())
        if isinstance(sheet, str) and not _is_workbook(table):
            raise InputError(f'--sheet is "{sheet}", which is no table, and there is no workbook.')
        source = cls(
            path=record_path(table, base) if isinstance(table, Path) else "",
            label=hints.label or "",
            label_pattern=hints.label_pattern,
            sheet=record_path(sheet, base) if isinstance(sheet, Path) else sheet,
            long=hints.long,
            missing=list(hints.missing),
            decimal=hints.decimal,
            exclude=list(hints.exclude),
            class_names=dict(hints.class_names),
        )
        if hints.test and ("=" not in hints.test or Path(hints.test).is_file()):
            source.test_path = record_path(Path(hints.test), base)
        grid = source._read_grid(table, sheet)
        source.label = grid.find(source.label or source._guess_label(grid))
        source.sheet = source.sheet if isinstance(sheet, Path) else grid.sheet
        grid = source._arrange(grid)
        source.visits = find_visits(grid, hints.group)
        return source, *source._label([grid, *source._read_test_table(base)])

    def files(self, base: Path) -> list[Path]:
        """List the table, and its test table, sample sheet and catalog of value labels."""
        tables = [base / path for path in (self.path, self.test_path) if path]
        others = [self._stored_sheet(base), *map(catalog_of, tables)]
        return sorted({*tables, *(path for path in others if isinstance(path, Path))})

    def read_new(
        self, path: Table, layout: Layout, *, sheet: str | None = None, n_jobs: int = 1
    ) -> Samples:
        """Read new rows in any layout. A cell that is no number bars its own row alone."""
        grid = self._read_new_grid(path, layout, sheet)
        columns = self._read_features(grid, layout)
        unreadable: dict[int, str] = {}
        for column in columns.unusual(n for n in layout.features if n not in layout.levels):
            unreadable = column.faults() | unreadable
        samples = encode(columns, layout)
        samples.X[list(unreadable)] = np.nan
        for i in np.flatnonzero(np.isnan(samples.X).all(axis=1)).tolist():
            unreadable.setdefault(i, samples.doubts.get(i, "it has no measurement"))

        spare = [name for name in grid.header if name not in columns]
        # What describes a sample stands at either end of a wide table.
        described = dict.fromkeys(spare[:TOP] + spare[-TOP:])
        metadata = {name: grid.column(name) for name in described}
        return replace(samples, unreadable=dict(sorted(unreadable.items())), metadata=metadata)

    def _read_parts(self, base: Path) -> tuple[list[Part], Labels]:
        """Read the table and the test table, less the rows of excluded classes."""
        grid = self._read_grid(base / self.path, self._stored_sheet(base))
        return self._label([self._arrange(grid), *self._read_test_table(base)])

    def _for_cohort(self, hints: Hints) -> Self:
        """Copy the keys, with what a user says of how another cohort is spelt."""
        return replace(
            self,
            label=hints.label or self.label,
            label_pattern=hints.label_pattern or (None if hints.label else self.label_pattern),
            long=hints.long or self.long,
            visits=None,
            decimal=hints.decimal or self.decimal,
            missing=[*self.missing, *hints.missing],
        )

    def _read_cohort(self, table: Table, layout: Layout, hints: Hints) -> tuple[Part, Labels]:
        """Read another labeled cohort, in any layout. It need not hold every class."""
        grid = self._read_new_grid(table, layout, hints.sheet)
        raw = self._raw_labels(grid)
        class_names, exclude = self._classes_for(raw, hints)
        labels = encode_labels(raw, exclude=exclude, class_names=class_names)
        if not len(labels.kept):
            raise InputError(f"{grid.where} has excluded classes only.")
        return Part(grid.take(labels.kept), labels.y), labels

    def _stored_sheet(self, base: Path) -> str | Path | None:
        return _as_sheet(self.sheet, Path(self.path), base)

    def _check_decimal(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'`decimal` is "{self.decimal}". Write "." or ",".')

    def _read_grid(self, table: Table, sheet: str | Path | None, prefer: str | None = None) -> Grid:
        self._check_decimal()
        check_label_pattern(self.label_pattern)
        labels = [self.label] if self.label else LABEL_NAMES
        grid = read_labeled(table, labels, sheet=sheet, prefer=prefer, pattern=self.label_pattern)
        if self.label and self.label not in grid:
            raise InputError(_explain_absent_label(grid, self.label))
        return grid

    def _arrange(self, grid: Grid) -> Grid:
        """Leave one row for each sample."""
        grid = trim_margins(grid, self.label)
        if self.long is None:
            refuse_long(grid, self.label)
        elif names := split_long(self.long):
            grid = widen(grid, *names, self._read_columns)
            if self.label not in grid:
                raise InputError(
                    f'{grid.where}: "{self.label}" differs between the rows of one sample, or is '
                    "named by --long. Give each sample one class."
                )
        return grid

    def _read_test_table(self, base: Path) -> list[Grid]:
        if not self.test_path:
            return []
        sheet = self._stored_sheet(base)
        shared = sheet if isinstance(sheet, Path) else None
        return [self._arrange(self._read_grid(base / self.test_path, shared, self.sheet))]

    def _read_new_grid(self, table: Table, layout: Layout, sheet: str | None) -> Grid:
        self._check_decimal()
        chosen = _as_sheet(sheet, table, Path())
        grid = read_for_model(
            table, layout, self.label, sheet=chosen, prefer=self.sheet, long=self.long
        )
        grid = trim_margins(grid, self.label)
        read = replace(self, decimal=self._decimal_for(grid))._read_columns
        grid = widen_by_features(grid, layout.features, self.long, read)
        patient = self.visits if self.visits and self.visits in grid else find_visits(grid)
        return carry_forward(grid, patient) if patient else grid

    def _guess_label(self, grid: Grid) -> str:
        if pattern := self.label_pattern:
            columns = [grid.naming] if grid.naming else grid.header[:TOP]
            found = [name for name in columns if _holds_classes(grid.column(name), pattern)][:1]
        else:
            found = [grid.find(name) for name in LABEL_NAMES if name in grid]
        if len(found) != 1:
            choices = some(f'"{name}"' for name in found or grid.annotations or grid.header)
            advice = f"name the column or row of classes with --label, from {choices}."
            if not grid.annotations:
                advice += " If the classes are in another file, give that with --sheet."
            raise InputError(f"{grid.where}: {advice}")
        return found[0]

    def _raw_labels(self, grid: Grid) -> list[str]:
        entries = map(split_missing, self.missing)
        gaps = {level_key(text) for name, text in entries if fold(name or "") == fold(self.label)}
        cells = grid.column(self.label)
        if gaps:
            cells = ["" if level_key(cell) in gaps else cell for cell in cells]
        if not self.label_pattern:
            return cells
        classes = [class_in(cell, self.label_pattern) for cell in cells]
        if not any(classes):
            raise InputError(
                f'{grid.where}: --label-pattern finds no class in column "{self.label}", which '
                f"holds {some(map(repr, cells[:3]))}."
            )
        return classes

    def _label(self, grids: list[Grid]) -> tuple[list[Part], Labels]:
        for name, _ in map(split_missing, self.missing):
            if name is not None:
                grids[0].position(name)  # a typo must not pass
        if self.visits:
            grids = [carry_forward(grid, self.visits) for grid in grids]
        if self.label_pattern:
            grids = [replace(grid, naming=grid.naming or grid.find(self.label)) for grid in grids]
        raw = [cell for grid in grids for cell in self._raw_labels(grid)]
        labels = encode_labels(raw, exclude=self.exclude, class_names=self.class_names)
        _check_classes(labels, f'{grids[0].where}, column "{self.label}"')
        labels.notes.extend(self._note_classes_under_missing(labels.classes))
        parts, start = [], 0
        for grid in grids:
            mine = (labels.kept >= start) & (labels.kept < start + len(grid.rows))
            if not mine.any():
                raise InputError(f"{grid.where} has excluded classes only. Exclude fewer.")
            parts.append(Part(grid.take(labels.kept[mine] - start), labels.y[mine]))
            start += len(grid.rows)
        return parts, labels

    def _note_classes_under_missing(self, classes: list[str]) -> list[Note]:
        gaps = {level_key(text) for name, text in map(split_missing, self.missing) if name is None}
        reason = f'`missing` holds for features; to unlabel its rows, write "{self.label}=TEXT"'
        words = [name for name in classes if level_key(name) in gaps and not is_number(name)]
        return [Note("flagged", f'class "{name}"', reason) for name in words]

    def _read_columns(self, grid: Grid, names: Iterable[str]) -> Columns:
        return Columns(grid, names, missing=self.missing, decimal=self.decimal)

    def _read_features(self, grid: Grid, layout: Layout) -> Columns:
        """Read a model's features from another table."""
        known = set(layout.features)

        def is_absent(name: str) -> bool:
            if name not in grid:
                return True
            return grid.find(name) != name and grid.find(name) in known  # "Ca" is not "CA"

        if absent := list(filter(is_absent, layout.features)):
            listed, spare = some(f'"{n}"' for n in absent), set(grid.header) - known
            close = difflib.get_close_matches(absent[0], sorted(spare), n=1)
            advice = suggest(absent[0], close) if close else "Add it, with blank cells if need be."
            raise InputError(f"{grid.where} has no column {listed}, which the model uses. {advice}")
        if "forms" not in layout.recipe and _is_workbook(Path(self.path)):
            grid = percentages_as_fractions(grid)  # as this model learned them
        decimal = self._decimal_for(grid)
        return Columns(grid, layout.features, missing=self.missing, decimal=decimal, trained=layout)

    def _decimal_for(self, grid: Grid) -> str | None:
        """Give the study's decimal mark, unless another table plainly has only the other one."""
        if not self.decimal:
            return None
        numbers = "\n".join(filter(is_number, grid.cells.texts))
        has_other = self.decimal not in numbers and decimal_marks(numbers)
        return None if has_other else self.decimal

    def _encode(self, columns: Columns, layout: Layout) -> Samples:
        """Give the rows of a study or a cohort, in which each number must be readable."""
        numeric = [name for name in layout.features if name not in layout.levels]
        for column in columns.unusual(numeric):
            column.require_numbers()
        samples = encode(columns, layout)
        return replace(samples, notes=samples.notes + note_zeros(samples.X, layout))


def _as_sheet(sheet: str | None, table: Table, base: Path) -> str | Path | None:
    """Tell the file of a sample sheet from a workbook's sheet, which may be named like a file."""
    if not sheet or not is_table(sheet):
        return sheet
    return base / sheet if (base / sheet).exists() or not _is_workbook(table) else sheet


def _is_workbook(table: Table) -> bool:
    return isinstance(table, Path) and table.suffix.lower() in WORKBOOKS


def _holds_classes(cells: Sequence[str], pattern: str) -> bool:
    found = list(filter(None, (class_in(cell, pattern) for cell in cells)))
    return 2 * len(found) > len(cells) and len(set(found)) > 1


def _explain_absent_label(grid: Grid, label: str) -> str:
    if not grid.has_header:
        return (
            f'{grid.where} has no header, so its columns are "column 1" to "{grid.header[-1]}". '
            "Give one of those as --label, or add a header."
        )
    advice = suggest(label, grid.annotations + grid.header)
    if not grid.annotations and not advice.startswith("Did"):
        advice += " If the classes are in another file, give that with --sheet."
    return f'{grid.where} has no column "{label}". {advice}'


def _check_classes(labels: Labels, where: str) -> None:
    n, listed = len(labels.classes), some(f'"{name}"' for name in labels.classes)
    n_labeled = np.count_nonzero(labels.y != UNLABELED)
    if n > MAX_CLASSES or n > max(_FEW_CLASSES, n_labeled / 2):
        raise InputError(
            f"{where} has {n} distinct values ({listed}), too many for classes. Choose another "
            "label, merge values with --class, or find the class in a name with --label-pattern."
        )
