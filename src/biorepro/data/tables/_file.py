"""From a table's files to rows, labels and numbers, whatever part each column plays."""

import difflib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from biorepro._errors import InputError, some, suggest
from biorepro.data._dataset import UNLABELED, Layout, Samples
from biorepro.data._labels import Labels, encode_labels, level_key
from biorepro.data._source import Source
from biorepro.data.tables._grid import SUFFIXES, Grid, read_grid
from biorepro.data.tables._margins import trim_margins
from biorepro.data.tables._numbers import Column, read_columns

MAX_CLASSES = 50
LABEL_NAMES = ("label", "class", "diagnosis", "target", "outcome")


class Part(NamedTuple):
    """The samples of one file."""

    grid: Grid
    y: np.ndarray


@dataclass(kw_only=True)
class TableFile(Source):
    """The keys that say how a table is laid out and spelt, and the reading that they decide."""

    label: str = field(metadata={"help": "The column of classes. A blank cell is unlabeled."})
    sheet: str | None = field(default=None, metadata={"help": "The workbook's sheet."})
    missing: list[str] = field(
        default_factory=list, metadata={"help": "Texts that mean a gap, besides NA, n/a and ?."}
    )
    decimal: str | None = field(
        default=None,
        metadata={"help": 'The decimal mark, "." or ",", if the file leaves it in doubt.'},
    )
    test_path: str | None = field(
        default=None, metadata={"help": "A second table that holds a fixed test set."}
    )

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Tell whether a path is a file in a table format."""
        return path.suffix.lower() in SUFFIXES and path.is_file()

    def files(self, base: Path) -> list[Path]:
        """List the table, and the test table if there is one."""
        return sorted(base / path for path in (self.path, self.test_path) if path)

    def read_new(self, path: Path, layout: Layout, *, n_jobs: int = 1) -> Samples:
        """Read new rows. Columns match by name, and those that are no features are ignored."""
        grid = trim_margins(read_grid(path, wanted=layout.features, prefer=self.sheet), self.label)
        samples = self._encode(grid, self._read_features(grid, layout), layout)
        void = np.flatnonzero(np.isnan(samples.X).all(axis=1)).tolist()
        unreadable = {i: "it has no measurement" for i in void if i not in samples.doubts}
        return replace(samples, unreadable=unreadable)

    def _read_parts(self, base: Path) -> tuple[list[Part], Labels]:
        """Read the table and the test table, less the rows of excluded classes."""
        if self.decimal not in (None, ".", ","):
            raise InputError(f'`decimal` is "{self.decimal}" in the study file. Write "." or ",".')
        grids = [read_grid(base / self.path, sheet=self.sheet, wanted=[self.label])]
        if self.test_path:
            grids.append(read_grid(base / self.test_path, wanted=[self.label], prefer=self.sheet))
        grids = [trim_margins(grid, self.label) for grid in grids]
        gaps = {level_key(str(text)) for text in self.missing}
        raw = [cell for grid in grids for cell in grid.column(self.label)]
        labels = encode_labels(
            ["" if gaps and level_key(cell) in gaps else cell for cell in raw],
            exclude=self.exclude,
            class_names=self.class_names,
        )
        _check_classes(labels, f'{grids[0].where}, column "{self.label}"')
        parts, start = [], 0
        for grid in grids:
            mine = (labels.kept >= start) & (labels.kept < start + len(grid.rows))
            if not mine.any():
                raise InputError(f"{grid.where} has excluded classes only. Exclude fewer.")
            parts.append(Part(grid.take(labels.kept[mine] - start), labels.y[mine]))
            start += len(grid.rows)
        return parts, labels

    def _read_features(self, grid: Grid, layout: Layout) -> dict[str, Column]:
        known = set(layout.features)  # so that "Ca" never stands in for an absent "CA"
        absent = [n for n in layout.features if n not in grid or n != grid.find(n) in known]
        if absent:
            listed, spare = some(f'"{n}"' for n in absent), set(grid.header) - known
            close = difflib.get_close_matches(absent[0], sorted(spare), n=1)
            advice = suggest(absent[0], close) if close else "Add it, with blank cells if need be."
            raise InputError(f"{grid.where} has no column {listed}, which the model uses. {advice}")
        return read_columns(grid, layout.features, missing=self.missing, decimal=self.decimal)

    def _encode(self, grid: Grid, features: dict[str, Column], layout: Layout) -> Samples:
        X = np.empty((len(features), len(grid.rows)))
        notes, doubts = list(grid.notes), dict[int, str]()
        for values, (name, column) in zip(X, features.items(), strict=True):
            if name not in layout.levels:
                values[:] = column.require_numbers()
                notes += column.notes
                continue
            known = {level_key(level): code for code, level in enumerate(layout.levels[name])}
            codes = {text: known.get(level_key(text), np.nan) for text in set(column.texts)}
            values[:] = [codes[text] for text in column.texts]
            for i in np.flatnonzero(np.isnan(values)).tolist():
                if text := column.texts[i]:
                    doubts.setdefault(i, f'"{name}" is "{text}", which training never saw')
        naming = layout.recipe.get("id")
        ids = grid.column(naming) if naming and naming in grid else [""] * len(grid.rows)
        names = [text or f"row {n}" for text, n in zip(ids, grid.rows, strict=True)]
        return Samples(X=np.ascontiguousarray(X.T), names=names, notes=notes, doubts=doubts)


def guess_label(path: Path, sheet: str | None) -> str:
    grid = read_grid(path, sheet=sheet, wanted=LABEL_NAMES)
    found = [grid.find(name) for name in LABEL_NAMES if name in grid]
    if len(found) != 1:
        choices = some(f'"{name}"' for name in found or grid.header)
        raise InputError(f"{grid.where}: name the column of classes with --label, from {choices}.")
    return found[0]


def _check_classes(labels: Labels, where: str) -> None:
    n, listed = len(labels.classes), some(f'"{name}"' for name in labels.classes)
    if n < 2:
        found = f"one class only, {listed}" if n else "no class"
        raise InputError(f"{where} has {found}. A study needs at least two.")
    if n > min(MAX_CLASSES, max(10, np.count_nonzero(labels.y != UNLABELED) / 2)):
        raise InputError(
            f"{where} has {n} distinct values ({listed}), too many for classes. "
            "Choose another label, or sort the values into a few classes."
        )
