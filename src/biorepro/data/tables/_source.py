"""A table of samples, read so that no column gives the label away."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from biorepro._errors import InputError, some
from biorepro.data._dataset import Dataset, Layout, Note, Samples
from biorepro.data._hints import ASKED, Hints
from biorepro.data._labels import Labels, fold, level_key
from biorepro.data.evidence import _roles as roles
from biorepro.data.evidence._cohort import CohortSource, Findings, key, mark_test, select
from biorepro.data.evidence._facts import Fact
from biorepro.data.evidence._giveaways import ask_about_codes, find_gap_codes
from biorepro.data.evidence._patients import name_new_patients
from biorepro.data.tables._file import Part, TableFile
from biorepro.data.tables._grid import Grid, note_names, note_rows
from biorepro.data.tables.columns._matrix import lay_out
from biorepro.data.tables.columns._parts import Sorting
from biorepro.data.tables.formats._any import Table

_BLANK_REASONS = (roles.EMPTY, roles.CONSTANT)
_MAX_LISTED = 20  # more columns than this, left out for one reason, are counted and not listed
_TYPO = 0.8  # how alike two names are, as difflib measures it, if one is a slip for the other


@dataclass(kw_only=True)
class TableSource(CohortSource, TableFile):
    """A table in any layout and format, with the part that each of its columns plays.

    `read` judges each column that the fields do not mention just as `discover` does, so a short
    study file, or a column added later, is as safe. Only `keep` overrules that judgement.
    """

    id: str | None = key("The column that names the samples.")
    only: list[str] = field(
        default_factory=list,
        metadata={"help": "If any are listed, the only columns to use as features."},
    )
    nominal: list[str] = field(
        default_factory=list, metadata={"help": "Columns of categories, not amounts."}
    )
    test_column: str | None = key("The column that marks a fixed test set.")
    test_value: str | None = key("The value of that column in the test set.")

    @classmethod
    def discover(
        cls, path: Table, hints: Hints, base: Path, *, n_jobs: int = 1
    ) -> tuple[Self, Dataset]:
        """Read a file or a DataFrame once, and give the keys that will read it so again."""
        source, parts, labels = cls.locate(path, hints, base)
        source = replace(source._told(hints), only=list(hints.only), nominal=list(hints.nominal))
        if hints.test and not source.test_path:
            source.test_column, source.test_value = map(str.strip, hints.test.split("=", 1))
        return source._assemble(parts, labels)

    def read(self, base: Path, *, n_jobs: int = 1) -> Dataset:
        """Read the table. The notes count all that is left out or reinterpreted."""
        return self._assemble(*self._read_parts(base))[1]

    def read_cohort(self, path: Table, layout: Layout, hints: Hints, *, n_jobs: int = 1) -> Dataset:
        """Read another labeled table into a model's columns, with its own patients and batches."""
        source = self._for_cohort(hints)
        part, labels = source._read_cohort(path, layout, hints)
        grid = part.grid
        group = self.group if self.group and self.group in grid else None
        source = replace(
            source,
            id=self.id if self.id and self.id in grid else None,
            group=group,
            patient_pattern=self.patient_pattern if group else None,
            visits=self.visits if self.visits and self.visits in grid else None,
            batch=[name for name in self.batch if name in grid],
            keep=[name for name in self.keep if name in grid],
            compare=[name for name in self.compare if name in grid],
            subgroup=[name for name in self.subgroup if name in grid],
            drop={},
            only=[],
            nominal=[],
            test_column=None,
            test_value=None,
        )
        return source._told(hints)._assemble([part], labels, layout)[1]

    def patients_of(self, samples: Samples) -> list[str]:
        """Give each new row's patient: by the study's column, or one that plainly names them."""
        facts = [Fact.of(name, cells, "column") for name, cells in samples.metadata.items()]
        known = next((fact for fact in facts if fold(fact.name) == fold(self.group or "")), None)
        return name_new_patients(samples.names, facts, known, self.patient_pattern)

    def _assemble(
        self, parts: list[Part], labels: Labels, trained: Layout | None = None
    ) -> tuple[Self, Dataset]:
        """Give each column its part, unless a model has. Returns the full keys, and the data."""
        grid = parts[0].grid
        new = self._spell_as(grid, labels.classes)
        sorting = new._begin_sorting(parts)
        found = new._sort(sorting, labels, trained)
        if trained:
            layout, tables = trained, [new._read_features(grid, trained)]
        else:
            features = new._features(sorting, found.batches)
            new.nominal = new._check_features(sorting, features)
            layout = lay_out(sorting.tables[0], features, new.nominal, new.id)
            tables = [sorting.tables[0], *(new._read_features(p.grid, layout) for p in parts[1:])]
        samples = [new._encode(table, layout) for table in tables]
        X = np.concatenate([part.X for part in samples]) if len(samples) > 1 else samples[0].X
        questions = sorting.questions + ask_about_codes(new._blank_codes(X, layout))

        rows = np.concatenate([part.grid.rows for part in parts])
        is_measured = ~np.isnan(X).all(axis=1)
        notes = labels.notes + ([] if trained else new._explain(sorting, found, self.drop))
        for part, more in zip(parts[1:], samples[1:], strict=True):
            reason = f"a level that only {part.grid.where} has is a gap"
            notes += note_rows(part.grid.rows[list(more.doubts)], reason, "reinterpreted")
        notes += note_rows(rows[~is_measured], "no measurement")
        if new.group:
            unknown = rows[is_measured & (np.array(found.patients) == "")]
            reason = f'with no "{new.group}", each is a patient by itself'
            notes += note_rows(unknown, reason, "reinterpreted")
        dataset = Dataset(
            kind="table",
            X=X,
            y=labels.y,
            classes=labels.classes,
            names=[name for part in samples for name in part.names],
            layout=layout,
            test=new._mark_test(parts, sorting),
            questions=questions,
            origin=grid.where,
            notes=notes + [note for part in samples for note in part.notes],
            description=new._describe(sorting, found),
        )
        dataset = select(new._complete(dataset, sorting.facts, found), is_measured)
        if lost := [name for name, n in dataset.class_counts.items() if not n]:
            raise InputError(
                f'{grid.where}: no row of class "{lost[0]}" has a measurement. Add features, or '
                "leave the class out with --exclude."
            )
        return new._recording(sorting, found), new._without_controls(dataset)

    def _spell_as(self, grid: Grid, classes: Collection[str]) -> Self:
        """Copy the keys, with each column's name as the header spells it."""

        def find(name: str | None) -> str | None:
            return name and grid.find(name)

        def is_meant(name: str, reason: str) -> bool:
            """A dropped column may since have been deleted, or filled in. A typo must not pass."""
            if reason in _BLANK_REASONS:
                return False
            if name in grid or reason == ASKED:
                return True
            others = [other for other in grid.header if other not in self.drop]
            return bool(difflib.get_close_matches(name, others, n=1, cutoff=_TYPO))

        class_keys = set(map(level_key, classes))
        says_who = self.independent or self.group is not None
        new = replace(
            self,
            label=grid.find(self.label),
            id=find(self.id) or grid.naming,
            group=find(self.group if says_who else self.visits),
            test_column=find(self.test_column),
            batch=list(map(grid.find, self.batch)),
            compare=list(map(grid.find, self.compare)),
            subgroup=list(map(grid.find, self.subgroup)),
            only=list(map(grid.find, self.only)),
            nominal=list(map(grid.find, self.nominal)),
            keep=[
                n if level_key(n) in class_keys and n not in grid else grid.find(n)
                for n in self.keep
            ],
            drop={grid.find(name): why for name, why in self.drop.items() if is_meant(name, why)},
        )
        others = [new.test_column, *new.batch, *new.keep, *new.drop, *new.only, *new.compare]
        if new.label in others or (new.label in (new.id, new.group) and not new.label_pattern):
            raise InputError(f'Column "{new.label}" is the label, so it can play no other part.')
        has_column, has_value = bool(new.test_column), new.test_value is not None
        if has_column != has_value or (has_column and new.test_path):
            raise InputError(
                "A test set needs `test_column` and `test_value`, or else `test_path`."
            )
        return new

    def _begin_sorting(self, parts: list[Part]) -> Sorting:
        grid = parts[0].grid
        # With a pattern, the label's column holds names, in which the patient may be found too.
        hidden = None if self.label_pattern else self.label
        tables = [
            self._read_columns(part.grid, [name for name in part.grid.header if name != hidden])
            for part in parts
        ]
        sorting = Sorting(tables, parts[0].y, {*self.nominal, *grid.nominal} - {self.label})
        named = [self.id, self.group, self.test_column, *self.batch, *self.compare, *self.subgroup]
        sorting.look_at([*filter(None, named), *self.only, *grid.annotations])
        for name in filter(None, [self.group, *self.batch]):
            parts[-1].grid.position(name)  # a test table must have them too
        sorting.reasons = {n: why for n, why in self.drop.items() if n not in self.keep}
        return sorting

    def _sort(self, sorting: Sorting, labels: Labels, trained: Layout | None) -> Findings:
        """Find the patients, the batches and the leaks, and fill `id` and `group`."""
        grid = sorting.tables[0].grid
        sorting.drop_unsafe(
            {self.id, self.group, self.label, self.test_column, *self.batch, *self.keep}
        )
        if self.group is None and not self.independent:
            sorting.check_patient_columns()
        self.id = self.id or sorting.choose_id()

        # All measurements show who is alike, whichever of them the user wants as features.
        usable = replace(self, only=[])._features(sorting, self.batch)
        features = [grid.find(name) for name in trained.features] if trained else usable
        X, columns = sorting.values(features)
        facts = {name: fact for name, fact in sorting.facts.items() if name != self.test_column}
        found = self._weigh(facts, X, labels.y, columns=columns, features=set(features))
        stated = found.stated
        if stated and stated.fact and sorting.names_patients_only(stated.fact, found):
            self.group, self.patient_pattern = stated.fact.name, stated.pattern
        self.id = self.id or self.group or None
        if not trained:
            sorting.drop_patient_numbers(found, self.keep)
            if self.visits:
                sorting.drop_visit_counters(found.units, self.keep)
            features = self._features(sorting, found.batches)
            sorting.ask_about_giveaways(features, self.keep, found.units, labels.classes)
        return found

    def _features(self, sorting: Sorting, batches: Collection[str]) -> list[str]:
        columns = sorting.tables[0]
        unused = {self.id, self.group, self.test_column, *batches, *sorting.reasons}
        unused |= set(columns.grid.annotations) - set(self.only)
        unused = (unused - set(self.keep)) | {self.label}
        wanted = {*self.only, *self.keep} if self.only else columns
        return [name for name in columns.names if name in wanted and name not in unused]

    def _check_features(self, sorting: Sorting, features: list[str]) -> list[str]:
        """Refuse features that cannot be learned from, and give those that are nominal."""
        where = sorting.tables[0].grid.where
        if not features:
            reasons = some(f'"{name}": {reason}' for name, reason in sorting.reasons.items())
            raise InputError(
                f"{where} has no column left to learn from{f' ({reasons})' if reasons else ''}. "
                "Add measurements, or name a column with --keep (`keep` in the study file)."
            )
        nominal = list(filter(sorting.is_category, features))
        for name in nominal:
            if (n_levels := sorting.own[name].n_levels) > roles.MAX_LEVELS:
                raise InputError(
                    f'{where}, column "{name}": {n_levels} levels is over the limit of '
                    f"{roles.MAX_LEVELS}. Merge levels, or drop the column."
                )
        return nominal

    def _blank_codes(self, X: np.ndarray, layout: Layout) -> dict[str, list[float]]:
        """Make gaps of the values that may be codes, and give them by column."""
        blanked = {}
        for j, codes in find_gap_codes(X).items():
            name = layout.features[j]
            if name not in self.keep and name not in layout.levels:
                X[np.isin(X[:, j], codes), j] = np.nan
                blanked[name] = codes
        return blanked

    def _mark_test(self, parts: list[Part], sorting: Sorting) -> list[bool] | None:
        if len(parts) > 1:
            return [False] * len(parts[0].y) + [True] * len(parts[1].y)
        if not self.test_column:
            return None
        return mark_test(sorting.facts[self.test_column], str(self.test_value), parts[0].grid.where)

    def _unused(self, sorting: Sorting, found: Findings) -> dict[str, str]:
        """Say of each column that is no feature why not."""
        annotations = set(sorting.tables[0].grid.annotations) - {self.label, *self.only}
        reasons = dict.fromkeys(sorted(annotations), "a sample sheet's columns need --keep")
        reasons |= sorting.reasons
        reasons |= dict.fromkeys(found.batches, "it is a batch, which is audited and is no feature")
        for name, reason in (
            (self.id, "it names the samples"),
            (self.group, "it is no feature but the group, whose rows stay in one fold"),
            (self.test_column, "it marks the test set"),
        ):
            if name:
                reasons[name] = reason
        return {name: why for name, why in reasons.items() if name not in self.keep}

    def _explain(self, sorting: Sorting, found: Findings, written: Collection[str]) -> list[Note]:
        grid, by_reason = sorting.tables[0].grid, dict[str, list[str]]()
        for name, reason in self._unused(sorting, found).items():
            by_reason.setdefault(reason, []).append(name)
        notes = []
        for reason, names in by_reason.items():
            if len(names) > _MAX_LISTED:
                notes += note_names("column", names, f"for each, {reason}")
            else:
                notes += [Note("dropped", f'column "{name}"', reason) for name in names]
        if self.only:
            what = f"every column but {some(self.only)}"
            notes.append(Note("dropped", what, "you asked for these only"))
        gone = [name for name in written if name not in grid]
        notes += note_names("column", gone, "it is under `drop`, but absent", "flagged")
        kept = [name for name in self.keep if name in grid]
        return notes + note_names("column", kept, "you said to keep it unchecked", "flagged")

    def _describe(self, sorting: Sorting, found: Findings) -> str:
        sentences = []
        if unused := self._unused(sorting, found):
            sentences.append(f"The columns {some(unused)} were not used as features.")
        if self.exclude:
            sentences.append(f"Samples of {some(self.exclude)} were excluded.")
        return " ".join(sentences)

    def _recording(self, sorting: Sorting, found: Findings) -> Self:
        """Give the keys with what was decided, for a study file."""
        spared = {self.id, self.group, *found.batches}
        drop = {name: why for name, why in sorting.reasons.items() if name not in spared}
        if sum(why in _BLANK_REASONS for why in drop.values()) > _MAX_LISTED:
            drop = {name: why for name, why in drop.items() if why not in _BLANK_REASONS}
        return replace(self, batch=found.batches, drop=drop)
