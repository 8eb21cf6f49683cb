"""A spreadsheet with a row for each sample, read so that no column gives the label away."""

import difflib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from biorepro._errors import InputError, some, suggest
from biorepro.data._dataset import UNLABELED, Dataset, Note
from biorepro.data._labels import Labels, level_key, sort_levels, unify
from biorepro.data._source import Hints
from biorepro.data.evidence import _roles as roles
from biorepro.data.evidence._patients import (
    check_pattern,
    infer_patient_pattern,
    patient_in,
    unify_patients,
)
from biorepro.data.tables._column import Column
from biorepro.data.tables._file import Part, TableFile
from biorepro.data.tables._grid import Grid, note_rows

_BLANK_REASONS = (roles.EMPTY, roles.CONSTANT)
_ASKED = "you asked for that"
_MAX_LISTED = 20  # more blank columns than this are counted, not listed


@dataclass(kw_only=True)
class TableSource(TableFile):
    """Delimited text, a workbook or an ARFF file, with a row for each sample.

    `read` judges each column that the fields do not mention just as `infer` does, so a short study
    file, or a column added later, is as safe. Only `keep` overrules that judgement.
    """

    id: str | None = field(default=None, metadata={"help": "The column that names the samples."})
    group: str | None = field(
        default=None,
        metadata={"help": 'The patient column: a patient stays in one fold. "" for none.'},
    )
    patient_pattern: str | None = field(
        default=None,
        metadata={"help": "A regular expression for the patient within that column's text."},
    )
    batch: list[str] = field(
        default_factory=list, metadata={"help": "Site or batch columns: audited, not features."}
    )
    drop: dict[str, str] = field(
        default_factory=dict, metadata={"help": "Columns to leave out, and why."}
    )
    keep: list[str] = field(
        default_factory=list, metadata={"help": "Columns to use even if they look unsafe."}
    )
    nominal: list[str] = field(
        default_factory=list, metadata={"help": "Columns of categories, not amounts."}
    )
    test_column: str | None = field(
        default=None, metadata={"help": "The column that marks a fixed test set."}
    )
    test_value: str | None = field(
        default=None, metadata={"help": "The value of that column in the test set."}
    )

    @classmethod
    def infer(cls, path: Path, hints: Hints, base: Path) -> Self:
        """Decide the part that each column plays."""
        source, parts, labels = cls.locate(path, hints, base)
        source = replace(
            source,
            id=parts[0].grid.naming,
            group=hints.group or source.visits or hints.group,
            batch=list(hints.batch),
            drop=dict.fromkeys(hints.drop, _ASKED),
            keep=list(hints.keep),
            nominal=list(hints.nominal),
        )
        source.id = None if source.id == source.label else source.id
        if hints.test and not source.test_path:
            source.test_column, source.test_value = map(str.strip, hints.test.split("=", 1))
        settled, _ = source._settle(parts, labels)
        blank = [name for name, reason in settled.drop.items() if reason in _BLANK_REASONS]
        if len(blank) > _MAX_LISTED:
            settled.drop = {k: why for k, why in settled.drop.items() if why not in _BLANK_REASONS}
        return settled

    def read(self, base: Path, *, n_jobs: int = 1) -> Dataset:
        """Read the table. The notes count all that is left out or reinterpreted."""
        parts, labels = self._read_parts(base)
        settled, features = self._settle(parts, labels)
        columns = self._read_columns(parts[0].grid, features)
        layout = self._lay_out(columns, list(features), settled.nominal, settled.id)
        samples = [settled._encode(columns, layout)]
        notes = labels.notes + settled._explain(self, parts[0].grid)
        for grid, _ in parts[1:]:
            samples.append(settled._encode(settled._read_features(grid, layout), layout))
            unseen = grid.rows[list(samples[-1].doubts)]
            reason = f"a level that only {grid.where} has is a gap"
            notes += note_rows(unseen, reason, "reinterpreted")

        X = np.concatenate([part.X for part in samples])
        rows = np.concatenate([grid.rows for grid, _ in parts])
        is_void = np.isnan(X).all(axis=1)
        kept = np.flatnonzero(~is_void | (labels.y != UNLABELED))
        notes += note_rows(np.delete(rows, kept), "no label and no measurement")
        notes += note_rows(rows[kept][is_void[kept]], "no measurement", "flagged")
        notes += [note for part in samples for note in part.notes]

        def pick(values: list[Any]) -> list[Any]:
            return [values[i] for i in kept]

        groups = None
        if settled.group:
            groups = pick(settled._gather(parts, settled.group))
            if pattern := settled.patient_pattern:
                groups = [patient_in(text, pattern) or text for text in groups]
                reason = "a part of each name gives the patient (see `patient_pattern`)"
                notes.append(Note("reinterpreted", f'column "{settled.group}"', reason))
            unknown = [i for i, group in enumerate(groups) if not group]
            reason = f'with no "{settled.group}", each is a group by itself'
            notes += note_rows(rows[kept][unknown], reason, "reinterpreted")
            groups = [g or f"(unknown {i})" for i, g in enumerate(unify_patients(groups))]
        test = settled._mark_test(parts)
        return Dataset(
            kind="table",
            X=X[kept],
            y=labels.y[kept],
            classes=labels.classes,
            names=pick([name for part in samples for name in part.names]),
            layout=layout,
            groups=groups,
            batches={
                name: [value or "(unknown)" for value in pick(settled._gather(parts, name))]
                for name in settled.batch
            },
            test=test and pick(test),
            description=settled._describe(np.isnan(X).any()),
            notes=notes,
        )

    def _describe(self, has_gaps: bool) -> str:
        unused = [self.id, self.group, *self.batch, *self.drop]
        sentences = {
            f"Columns that were no features: {some(dict.fromkeys(filter(None, unused)))}.": any(
                unused
            ),
            f"Samples of {some(self.exclude)} were excluded.": self.exclude,
            "Missing values were handled by each method from its training set alone.": has_gaps,
        }
        return " ".join(text for text, applies in sentences.items() if applies)

    def _settle(self, parts: list[Part], labels: Labels) -> tuple[Self, dict[str, Column]]:
        """Give each column its part. Returns the completed fields, and the features."""
        check_pattern(self.patient_pattern)
        grid, y = parts[0]
        new = self._spell_as(grid)
        names = [name for name in grid.header if name != new.label]
        columns = self._read_columns(grid, names)
        keep, nominal = set(new.keep), {*new.nominal, *grid.nominal}
        given = {new.id, new.group, new.test_column, *new.batch, *new.drop, *keep}
        new.batch += [name for name in names if name not in given and roles.is_batch(columns[name])]

        # A dropped identifier still tells which rows belong together.
        taken = {new.test_column, *new.batch, *keep}
        free = [column for name, column in columns.items() if name not in taken]
        if new.group is None:
            new.group = roles.find_group(free, y) or self._find_shared(parts, free, labels.y)
        for column in free:
            name = column.name
            if name not in (new.id, new.group) and name not in new.drop:
                reason = roles.why_no_feature(
                    column, y, nominal=name in nominal, n_columns=len(names)
                )
                new.drop |= {name: reason} if reason else {}
        new.id = new.id or _choose_id(new.drop, columns) or new.group or None
        if new.group is None and new.id and all(new.id in part.grid for part in parts):
            ids = self._gather(parts, new.id)
            new.patient_pattern = new.patient_pattern or infer_patient_pattern(ids, labels.y)
            new.group = new.id if new.patient_pattern else None
        spared = {new.id, new.group, *keep}
        new.drop = {name: reason for name, reason in new.drop.items() if name not in spared}

        unused = {new.id, new.group, new.test_column, *new.batch, *new.drop} - keep
        features = {name: column for name, column in columns.items() if name not in unused}
        if not features:
            reasons = some(f'"{name}": {reason}' for name, reason in new.drop.items())
            raise InputError(
                f"{grid.where} has no column left to learn from{f' ({reasons})' * bool(reasons)}. "
                "Add measurements, or list a column under `keep` in the study file."
            )
        new.nominal = [n for n, col in features.items() if n in nominal or roles.is_nominal(col)]
        for name in new.nominal:
            if features[name].n_levels > roles.MAX_LEVELS:
                raise InputError(
                    f'{grid.where}, column "{name}": {features[name].n_levels} levels is over the '
                    f"limit of {roles.MAX_LEVELS}. Merge levels, or drop the column."
                )
        return new, features

    def _spell_as(self, grid: Grid) -> Self:
        """Copy the fields, with each column's name as the header spells it."""

        def find(name: str | None) -> str | None:
            return name and grid.find(name)

        # A dropped column may since have been deleted, or filled in. A typo must not pass.
        others = [name for name in grid.header if name not in self.drop]
        drop = {
            grid.find(name): reason
            for name, reason in self.drop.items()
            if reason not in _BLANK_REASONS
            and (
                name in grid or reason == _ASKED or difflib.get_close_matches(name, others, 1, 0.8)
            )
        }
        new = replace(
            self,
            label=grid.find(self.label),
            id=find(self.id),
            group=find(self.group),
            test_column=find(self.test_column),
            batch=[grid.find(name) for name in self.batch],
            keep=[grid.find(name) for name in self.keep],
            nominal=[grid.find(name) for name in self.nominal],
            drop=drop,
        )
        if new.label in (new.id, new.group, new.test_column, *new.batch, *new.keep, *new.drop):
            raise InputError(f'Column "{new.label}" is the label, so it can play no other part.')
        if bool(new.test_column) != (new.test_value is not None) or (
            new.test_column and new.test_path
        ):
            raise InputError(
                "A test set needs `test_column` and `test_value`, or else `test_path`."
            )
        return new

    def _find_shared(self, parts: list[Part], columns: list[Column], y: np.ndarray) -> str | None:
        """Find an identifier that repeats only once the test table is added."""
        for column in filter(roles.is_named_identifier, columns if self.test_path else []):
            if column.name not in parts[1].grid:
                continue
            texts = unify_patients(self._gather(parts, column.name))
            if roles.repeats_across_files(column, texts, y):
                return column.name
        return None

    def _gather(self, parts: list[Part], name: str) -> list[str]:
        """Give a column's levels through all the files."""
        return unify([c for grid, _ in parts for c in grid.column(name)])

    def _mark_test(self, parts: list[Part]) -> list[bool] | None:
        if self.test_path:
            return [False] * len(parts[0].y) + [True] * len(parts[1].y)
        if not self.test_column:
            return None
        values, wanted = self._gather(parts, self.test_column), str(self.test_value)
        test = [level_key(value) == level_key(wanted) for value in values]
        where = f'{parts[0].grid.where}, column "{self.test_column}"'
        if not any(test):
            known = sort_levels(set(values) - {""})
            raise InputError(f'{where} never holds "{wanted}". {suggest(wanted, known)}')
        if all(test):
            raise InputError(f'{where} always holds "{wanted}", which leaves nothing to train on.')
        return test

    def _explain(self, written: Self, grid: Grid) -> list[Note]:
        """Note each column that is no feature."""
        parts = dict.fromkeys(self.batch, "it is a batch, which is audited and is no feature")
        parts |= {
            str(name): reason
            for name, reason in (
                (self.id, "it names the samples"),
                (self.group, "it is no feature but the group, whose rows stay in one fold"),
                (self.test_column, "it marks the test set"),
            )
            if name
        }
        reasons = {name: why for name, why in (self.drop | parts).items() if name not in self.keep}
        notes = []
        for reason in dict.fromkeys(reasons.values()):
            names = [f'"{name}"' for name, why in reasons.items() if why == reason]
            if len(names) > _MAX_LISTED:
                what = f"{len(names)} columns ({some(names)})"
                notes.append(Note("dropped", what, f"for each, {reason}", len(names)))
            else:
                notes += [Note("dropped", f"column {name}", reason) for name in names]
        gone = [name for name in written.drop if name not in grid]
        notes += [Note("flagged", f'column "{n}"', "it is under `drop`, but absent") for n in gone]
        return notes + [Note("flagged", f'column "{n}"', "it is kept unchecked") for n in self.keep]


def _choose_id(drop: dict[str, str], columns: dict[str, Column]) -> str | None:
    """Pick the identifier that tells most samples apart, and text before a counter."""
    found = [
        columns[name] for name, why in drop.items() if why in (roles.IDENTIFIER, roles.COUNTER)
    ]
    found = [column for column in found if 2 * column.n_levels > len(column.values)]
    best = max(found, key=lambda column: (column.n_levels, not column.is_numeric), default=None)
    return best.name if best else None
