"""What spectra and images have in common: one file for each sample, in folders."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from biorepro._errors import InputError, suggest
from biorepro.data._dataset import Dataset, Layout, Note, Samples
from biorepro.data._hints import Hints
from biorepro.data._labels import encode_labels, fold, level_key, sort_levels, unify
from biorepro.data._source import record_path
from biorepro.data._steps import fit_step
from biorepro.data.evidence._cohort import Findings, mark_test
from biorepro.data.evidence._facts import Fact
from biorepro.data.evidence._likeness import most_varied
from biorepro.data.evidence._patients import name_new_patients
from biorepro.data.folders import _sample_sheet as sheets
from biorepro.data.folders._entries import Entry, FolderEntries
from biorepro.data.folders._files import Measured
from biorepro.data.folders._listing import folder_at, note_files, stem
from biorepro.data.folders._roles import infer_roles, level_fact, new_patient_folders
from biorepro.data.folders._zips import on_disk
from biorepro.data.tables._grid import note_names
from biorepro.data.tables._read import read_grid

FILE_NAME, FILE_PATH = "file name", "file path"
FEW_FILES = 5  # too few to stand for a class that has lost most of its files
_FOR_TABLES = ("only", "nominal", "missing", "decimal", "long")


@dataclass(kw_only=True)
class FolderSource(FolderEntries):
    """A folder of files, labeled by its subfolders, their names or a sample sheet."""

    @classmethod
    def infer(cls, path: Path, hints: Hints, base: Path) -> Self:
        """Decide how to read a user's folder. Its patients are found when it is read."""
        return cls._locate(path, hints, base)

    @classmethod
    def _locate(cls, path: Path, hints: Hints, base: Path) -> Self:
        """Decide where the files and their labels are, without opening the files."""
        if given := [name for name in _FOR_TABLES if getattr(hints, name)]:
            raise InputError(
                f"--{given[0]} is for tables, and {path} holds {cls.kind}. Leave it out."
            )
        path, test = cls._descend(path, hints)
        source = cls(
            path=record_path(path, base),
            exclude=list(hints.exclude),
            class_names=dict(hints.class_names),
            label_pattern=hints.label_pattern,
            test=test,
        )._told(hints)
        sheet = Path(hints.sheet) if hints.sheet else cls._find_sheet(path)
        if sheet:
            source.sheet = record_path(sheet if on_disk(sheet).exists() else path / sheet, base)
        elif hints.label:
            raise InputError(
                f"{path} has no sample sheet that names its files, so there are no columns. "
                "Give one with --sheet, or leave out --label."
            )
        if test and on_disk(Path(test)).is_dir():
            source.test = record_path(Path(test), base)
            if sheet and (own := cls._find_sheet(Path(test))):
                source.test_sheet = record_path(own, base)

        names, _ = source._list(base / source.path, base)
        if source.sheet:
            source._choose_columns(on_disk(base / source.sheet), names, hints)
        if source.label or source.label_pattern:
            entries = [entry for entry in source.entries(base)[0] if not entry.test]
            labels = unify([entry.label for entry in entries])
            source.folders = infer_roles([entry.name for entry in entries], labels)
        elif nested := [name for name in names if "/" in name]:
            source.folders = infer_roles(nested)
        return source

    @classmethod
    def discover(
        cls, path: Path, hints: Hints, base: Path, *, n_jobs: int = 1
    ) -> tuple[Self, Dataset]:
        """Read a user's folder once, and give the keys that will read it so again."""
        return cls.infer(path, hints, base)._assemble(base, None, n_jobs)

    def read(self, base: Path, *, n_jobs: int = 1) -> Dataset:
        return self._assemble(base, None, n_jobs)[1]

    def read_cohort(self, path: Path, layout: Layout, hints: Hints, *, n_jobs: int = 1) -> Dataset:
        """Read another labeled folder into a model's columns, with its own patients and batches."""
        base = Path.cwd()
        if not hints.label and self.label_pattern:
            hints = replace(hints, label_pattern=hints.label_pattern or self.label_pattern)
        if self.label and not hints.label:
            sheet = Path(hints.sheet) if hints.sheet else self._find_sheet(path)
            if sheet and on_disk(sheet).is_file() and self.label in read_grid(on_disk(sheet)):
                hints = replace(hints, label=self.label)
        # A subclass's own keys say how files are measured, and stay as the model has them.
        found = self._locate(path, hints, base)
        source = replace(self, **{f.name: getattr(found, f.name) for f in fields(FolderSource)})
        raw = [entry.label for entry in source.entries(base)[0]]
        source.class_names, source.exclude = self._classes_for(raw, hints)
        return source._assemble(base, layout, n_jobs)[1]

    def read_new(
        self, path: Path, layout: Layout, *, sheet: str | None = None, n_jobs: int = 1
    ) -> Samples:
        """Read new files. A sample sheet's columns come along as their metadata."""
        folder, names, notes = self._list_new(path)
        measured = self.measure([folder / name for name in names], names, layout, n_jobs)
        X = np.full((len(names), len(layout.features)), np.nan)
        X[_readable(path, names, measured)[0]] = measured.X
        return Samples(
            X=X,
            names=names,
            notes=notes + measured.notes,
            doubts=measured.doubts,
            unreadable=measured.unreadable,
            metadata=self._new_metadata(path, names, sheet),
        )

    def _new_metadata(
        self, path: Path, names: Sequence[str], sheet: str | None
    ) -> dict[str, list[str]]:
        """Give the cells that a sample sheet, if there is one, has for some new files."""
        if sheet:
            found: Path | None = Path(sheet) if Path(sheet).exists() else path / sheet
        else:
            found = self._find_sheet(path) if on_disk(path).is_dir() else None
        return sheets.read_cells(on_disk(found), names) if found else {}

    def patients_of(self, samples: Samples) -> list[str]:
        """Give each new file's patient: from its sheet, its name or its folder."""
        files = samples.metadata.get("file", samples.names)
        facts = [Fact.of(name, cells, "column") for name, cells in samples.metadata.items()]
        known = next((fact for fact in facts if fold(fact.name) == fold(self.group or "")), None)
        if not known and self.patient_pattern:
            known = Fact.of(FILE_NAME, list(map(stem, files)), "file")
        folders = new_patient_folders(files, self.folders) or files
        others = [folder or file for folder, file in zip(folders, files, strict=True)]
        return name_new_patients(others, facts, known, self.patient_pattern)

    def _illustrate(self, dataset: Dataset, paths: dict[str, Path]) -> Dataset:
        """Add pictures of the samples, in a kind of data that has any."""
        return dataset

    def _assemble(self, base: Path, trained: Layout | None, n_jobs: int) -> tuple[Self, Dataset]:
        """Measure the files, and find who they are. Returns the completed keys, and the data."""
        entries, notes = self.entries(base)
        raw = [entry.label for entry in entries]
        labels = encode_labels(raw, exclude=self.exclude, class_names=self.class_names)
        entries = [entries[i] for i in labels.kept]
        if not entries:
            raise InputError(f"{self.path}: every class is excluded. Keep at least two.")
        new = self._spell_as(self._facts(entries), labels.classes)
        names = [entry.name for entry in entries]
        measured = self.measure([entry.path for entry in entries], names, trained, n_jobs)
        kept, dropped = _readable(self.path, names, measured)
        dropped += _check_losses(self.path, labels.y, labels.classes, measured.unreadable)
        entries, y = [entries[i] for i in kept], labels.y[kept]

        facts = new._facts(entries)
        batches = dict(measured.batches)
        if depths := new._depths("batch"):
            level = level_fact("folder", [e.inner for e in entries], new.folders, depths)
            batches |= {"folder": level.texts} if level.n_levels else {}
        test = new._mark_test(entries, facts, base)
        found = new._weigh_files(entries, facts, measured, y, batches, base)
        if found.clues:
            lone = [e.name for e, name in zip(entries, found.patients, strict=True) if not name]
            notes += note_files(lone, "no patient is given, so each counts as one", "flagged")
        dataset = Dataset(
            kind=self.kind,
            X=measured.X,
            y=y,
            classes=labels.classes,
            names=[entry.name for entry in entries],
            layout=measured.layout,
            batches=batches,
            test=test,
            quality=measured.quality,
            origin=(base / self.path).resolve().name,
            notes=notes + new._note_unused(facts, found) + labels.notes + dropped + measured.notes,
            description=measured.description,
            raw_mean=measured.raw_mean,
        )
        dataset = new._complete(dataset, facts, found)
        if dataset.groups:  # a file with no patient goes by its own name
            pairs = zip(found.patients, dataset.names, strict=True)
            dataset = replace(dataset, groups=[patient or name for patient, name in pairs])
        paths = {entry.name: entry.path for entry in entries}
        return new._recording(found), self._illustrate(new._without_controls(dataset), paths)

    def _depths(self, role: str) -> list[int]:
        return [depth for depth, other in enumerate(self.folders) if other == role]

    def _facts(self, entries: Sequence[Entry]) -> dict[str, Fact]:
        """Gather what is known of the files: the sheet's columns, their folders and their names."""
        facts = sheets.sheet_facts([entry.sheet for entry in entries], [e.row for e in entries])
        files = [entry.inner for entry in entries]
        for depth, role in enumerate(self.folders):
            if role in ("auto", "patient"):
                facts[_level(depth)] = level_fact(_level(depth), files, self.folders, [depth])
        facts[FILE_NAME] = Fact.of(FILE_NAME, list(map(stem, files)), "file")
        return facts

    def _find_column(self, facts: dict[str, Fact], name: str) -> str:
        """Spell a column's name as the sheet does."""
        if name in facts:
            return name
        if found := {fold(other): other for other in facts}.get(fold(name)):
            return found
        if not self.sheet:
            raise InputError(f'{self.path} has no sample sheet with a column "{name}".')
        raise InputError(f'{self.sheet} has no column "{name}". {suggest(name, facts)}')

    def _spell_as(self, facts: dict[str, Fact], classes: Sequence[str]) -> Self:
        """Copy the keys, with each column's name as the sheet spells it."""
        find = partial(self._find_column, facts)
        class_keys = set(map(level_key, classes))
        return replace(
            self,
            group=self.group and find(self.group),
            batch=list(map(find, self.batch)),
            compare=list(map(find, self.compare)),
            subgroup=list(map(find, self.subgroup)),
            drop={find(name): reason for name, reason in self.drop.items()},
            keep=[name if level_key(name) in class_keys else find(name) for name in self.keep],
        )

    def _test_column(self, facts: dict[str, Fact], base: Path) -> Fact | None:
        if not self.test or self._test_folder(base):
            return None
        name = self.test.partition("=")[0].strip()
        return facts[self._find_column(facts, name)]

    def _mark_test(
        self, entries: Sequence[Entry], facts: dict[str, Fact], base: Path
    ) -> list[bool] | None:
        if column := self._test_column(facts, base):
            return mark_test(column, str(self.test).partition("=")[2].strip(), str(self.sheet))
        return [entry.test for entry in entries] if self.test else None

    def _weigh_files(
        self,
        entries: Sequence[Entry],
        facts: dict[str, Fact],
        measured: Measured,
        y: np.ndarray,
        batches: dict[str, list[str]],
        base: Path,
    ) -> Findings:
        """Find patients and batches, with the files in their sheet's order, or by their numbers."""
        places = {name: i for i, name in enumerate(sort_levels(entry.name for entry in entries))}
        keys = [(entry.test, entry.row or 0, places[entry.name]) for entry in entries]
        order = np.array(sorted(range(len(entries)), key=keys.__getitem__))
        files = [entries[i].inner for i in order]

        test_column = self._test_column(facts, base)
        spent = {fold(name) for name in (self.file, self.label) if name and name != self.group}
        usable = {
            name: fact.take(order)
            for name, fact in facts.items()
            if fold(name) not in spent and fact is not test_column
        }
        if self.patient_pattern:
            usable[FILE_PATH] = Fact.of(FILE_PATH, files, "folder")
        depths = self._depths("patient")
        given = [usable[_level(depths[0])]] if depths else []
        if len(depths) > 1:
            given = [level_fact(given[0].name, files, self.folders, depths)]
        step = fit_step(measured.layout, measured.X)
        X = step.transform(measured.X) if step else measured.X
        found = self._weigh(
            usable,
            X[:, most_varied(X)][order],
            y[order],
            given=given,
            measured=[
                Fact.of(name, cells, "column").take(order) for name, cells in batches.items()
            ],
        )
        return replace(found, patients=[found.patients[i] for i in np.argsort(order)])

    def _note_unused(self, facts: dict[str, Fact], found: Findings) -> list[Note]:
        used = [self.file, self.label, (self.test or "").partition("=")[0], *found.batches]
        used += [*self.compare, *self.subgroup, *(c.fact.name for c in found.clues if c.fact)]
        keys = {fold(name) for name in used if name}
        unused = [n for n, fact in facts.items() if fact.origin == "column" and fold(n) not in keys]
        reason = f"the features come from the {self.kind} alone, not from the sample sheet"
        return note_names("column", unused, reason)

    def _recording(self, found: Findings) -> Self:
        """Give the keys with what was decided, for a study file."""
        new = replace(self, batch=found.batches, folders=list(self.folders))
        clue = found.stated
        if not clue or not clue.fact or self.group or self.patient_pattern:
            return new
        if clue.fact.origin == "file":
            new.patient_pattern = clue.pattern or "(.+)"
        elif clue.fact.origin == "folder" and not clue.pattern:
            depths = {_level(depth): depth for depth in range(len(self.folders))}
            new.folders[depths[clue.fact.name]] = "patient"
        else:
            new.group, new.patient_pattern = clue.fact.name, clue.pattern
        return new

    def _choose_columns(self, path: Path, names: list[str], hints: Hints) -> None:
        """Choose the sheet's columns of file names and of classes."""
        named = [
            hints.label,
            hints.group,
            *hints.batch,
            *hints.drop,
            *hints.compare,
            *hints.subgroup,
        ]
        grid = read_grid(path, wanted=list(filter(None, named)))
        self.file = sheets.file_column(grid, sheets.FileIndex(names))
        if not self.file:
            raise InputError(f"{grid.where} has no column of file names, such as {names[0]}.")
        if hints.label:
            self.label = grid.find(hints.label)
        elif not hints.label_pattern:
            named += [self.file, (self.test or "").partition("=")[0]]
            taken = {grid.find(name) for name in named if name and name in grid}
            has_classes = len({folder_at(name, 0) for name in names} - {""}) > 1
            free = [column for column in grid.header if column not in taken]
            self.label = sheets.label_column(grid, free, required=not has_classes)


def _level(depth: int) -> str:
    return f"folder {depth + 1}"


def _readable(
    where: Path | str, names: list[str], measured: Measured
) -> tuple[list[int], list[Note]]:
    """Give the positions of the files that were read, and notes that name the others."""
    by_reason = defaultdict(list)
    for i, reason in sorted(measured.unreadable.items()):
        by_reason[reason].append(names[i])
    notes = [note for reason, files in by_reason.items() for note in note_files(files, reason)]
    kept = [i for i in range(len(names)) if i not in measured.unreadable]
    if not kept:
        raise InputError(f"{where}: no file can be used. {names[0]}: {measured.unreadable[0]}.")
    return kept, notes


def _check_losses(
    where: str, y: np.ndarray, classes: Sequence[str], unreadable: dict[int, str]
) -> list[Note]:
    """Flag each class that has lost most of its files, and refuse one that has few left."""
    notes = []
    for label, name in enumerate(classes):
        reasons = Counter(reason for i, reason in unreadable.items() if y[i] == label)
        total = int(np.sum(y == label))
        left = total - reasons.total()
        if 2 * left >= total:
            continue
        reason, n = reasons.most_common(1)[0]
        why = f"For {n} of them, {reason}"
        if left < FEW_FILES:
            raise InputError(
                f'{where}: {left} of the {total} files of class "{name}" can be used. {why}. '
                "Correct the files, or leave the class out with --exclude."
            )
        notes.append(
            Note("flagged", f'class "{name}"', f"{left} of its {total} files are used. {why}")
        )
    return notes
