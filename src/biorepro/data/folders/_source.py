"""What spectra and images have in common: one file for each sample, in folders."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from biorepro._errors import InputError, some, suggest
from biorepro.data._dataset import Dataset, Layout, Note, Samples
from biorepro.data._labels import encode_labels, fold, level_key, unify
from biorepro.data._source import Hints, record_path
from biorepro.data.evidence._headers import is_batch_name
from biorepro.data.evidence._patients import (
    check_pattern,
    infer_patient_pattern,
    patient_in,
    unify_patients,
)
from biorepro.data.folders import _listing as listing
from biorepro.data.folders import _sample_sheet as sheets
from biorepro.data.folders._files import FolderFiles, Measured
from biorepro.data.folders._listing import folder_at, is_unlabeled, list_files, note_files
from biorepro.data.folders._roles import ROLES, infer_roles
from biorepro.data.tables._grid import read_grid


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A file, and what its folders and its row of the sample sheet say about it."""

    path: Path
    name: str
    label: str
    patient: str
    batches: dict[str, str]
    test: bool


def _optional(help: str) -> str | None:
    return field(default=None, metadata={"help": help})


@dataclass(kw_only=True)
class FolderSource(FolderFiles):
    """A folder of files, labeled by its subfolders or by a sample sheet."""

    folders: list[str] = field(
        default_factory=lambda: ["class", "patient"],
        metadata={"help": "What each level of subfolders is: class, patient, batch or ignore."},
    )
    patient_pattern: str | None = _optional("A regular expression for the patient in a file name.")
    sheet: str | None = _optional("The sample sheet: a table with a row for each file.")
    file: str | None = _optional("The sheet's column of file names.")
    label: str | None = _optional("The sheet's column of classes. Without it, folders give them.")
    group: str | None = _optional("The sheet's column of patients, whose files stay together.")
    batch: list[str] = field(
        default_factory=list, metadata={"help": "The sheet's columns of sites or batches."}
    )
    test: str | None = _optional("A fixed test set: COLUMN=VALUE in the sheet, or a second folder.")
    test_sheet: str | None = _optional("That second folder's sample sheet, with the same columns.")

    @classmethod
    def infer(cls, path: Path, hints: Hints, base: Path) -> Self:
        if given := [n for n in ("keep", "nominal", "missing", "decimal") if getattr(hints, n)]:
            raise InputError(
                f"--{given[0]} is for tables, and {path} holds {cls.kind}. Leave it out."
            )
        path, test = cls._descend(path, hints)
        source = cls(
            path=record_path(path, base),
            exclude=list(hints.exclude),
            class_names=dict(hints.class_names),
            test=test,
        )
        sheet = Path(hints.sheet) if hints.sheet else cls._find_sheet(path)
        if sheet:
            source.sheet = record_path(sheet if sheet.exists() else path / sheet, base)
        if test and Path(test).is_dir():
            source.test = record_path(Path(test), base)
            if sheet and (own := cls._find_sheet(Path(test))):
                source.test_sheet = record_path(own, base)
        names, _ = source._list(base / source.path, base)

        if source.sheet:
            labels = source._infer_columns(base / source.sheet, names, hints)
        elif hints.label or hints.group or hints.batch:
            raise InputError(
                f"{path} has no sample sheet that names its files, so there are no columns. "
                "Give one with --sheet, or leave out --label, --group and --batch."
            )
        if source.label:
            source.folders = infer_roles(list(labels), list(labels.values()))
        elif any("/" in name for name in names):
            source.folders = infer_roles([name for name in names if "/" in name])

        entries, _ = source.entries(base)
        if not any(entry.patient for entry in entries):
            source.patient_pattern = infer_patient_pattern(
                [listing.stem(entry.name) for entry in entries], [entry.label for entry in entries]
            )
        return source

    def files(self, base: Path) -> list[Path]:
        folders = filter(None, (base / self.path, self._test_folder(base)))
        paths = {folder / name for folder in folders for name in self._list(folder, base)[0]}
        return sorted(paths | {base / sheet for sheet in (self.sheet, self.test_sheet) if sheet})

    def read(self, base: Path, *, n_jobs: int = 1) -> Dataset:
        entries, notes = self.entries(base)
        raw = [entry.label for entry in entries]
        labels = encode_labels(raw, exclude=self.exclude, class_names=self.class_names)
        entries = [entries[i] for i in labels.kept]
        if not entries:
            raise InputError(f"{self.path}: every class is excluded. Keep at least two.")
        names = [entry.name for entry in entries]
        measured = self.measure([entry.path for entry in entries], names, None, n_jobs)
        kept, dropped = _readable(self.path, names, measured)
        entries, y = [entries[i] for i in kept], labels.y[kept]
        if lost := [name for i, name in enumerate(labels.classes) if i not in y]:
            raise InputError(
                f'{self.path}: no file of class "{lost[0]}" can be used. {dropped[0]} '
                "Correct the files, or exclude the class."
            )

        patients = unify_patients([entry.patient for entry in entries])
        groups = [patient or entry.name for patient, entry in zip(patients, entries, strict=True)]
        if grouped := len(set(groups)) < len(groups):
            lone = [e.name for patient, e in zip(patients, entries, strict=True) if not patient]
            notes += note_files(lone, "no patient is given, so each counts as one", "flagged")
        columns = dict.fromkeys(column for entry in entries for column in entry.batches)
        return Dataset(
            kind=self.kind,
            X=measured.X,
            y=y,
            classes=labels.classes,
            names=[entry.name for entry in entries],
            layout=measured.layout,
            groups=groups if grouped else None,
            batches={c: unify([entry.batches.get(c, "") for entry in entries]) for c in columns}
            | measured.batches,
            quality=measured.quality,
            test=[entry.test for entry in entries] if self.test else None,
            notes=notes + labels.notes + dropped + measured.notes,
            description=measured.description,
        )

    def read_new(
        self, path: Path, layout: Layout, *, sheet: str | None = None, n_jobs: int = 1
    ) -> Samples:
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
        )

    def _list_new(self, path: Path) -> tuple[Path, list[str], list[Note]]:
        """Give the folder of some new files, their names, and notes on those left out."""
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        if path.is_dir():
            folder, found = path, list_files(path)
            tables = sheets.find_sheets(path, found, sheets.FileIndex(self._own(found)))
        else:
            folder, found, tables = path.parent, [path.name], []
        names, notes = self._choose(path, [name for name in found if name not in tables])
        notes += note_files(tables, "a sample sheet is not needed to predict")
        return folder, names, notes

    def entries(self, base: Path) -> tuple[list[Entry], list[Note]]:
        """Describe the study's files, without opening them, and note those that are left out."""
        self._check()
        second = self._test_folder(base)
        entries, notes = self._describe(base / self.path, self.sheet, base)
        if second:
            more, also = self._describe(second, self.test_sheet, base)
            entries += [replace(e, name=f"{second.name}/{e.name}", test=True) for e in more]
            notes += also
        return entries, notes

    def _check(self) -> None:
        if unknown := [role for role in self.folders if role not in ROLES]:
            raise InputError(f'folders cannot be "{unknown[0]}". {suggest(unknown[0], ROLES)}')
        if self.sheet and not self.file:
            raise InputError(f"Set `file` to the column of {self.sheet} that names the files.")
        if not self.sheet and (self.label or self.group or self.batch):
            raise InputError("`label`, `group` and `batch` name columns, so `sheet` must be set.")
        check_pattern(self.patient_pattern)

    def _test_folder(self, base: Path) -> Path | None:
        if not self.test or (self.sheet and "=" in self.test and not (base / self.test).is_dir()):
            return None
        folder = base / self.test
        if not folder.is_dir() or (base / self.path).resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f'The test set "{self.test}" must be a second folder, '
                "or COLUMN=VALUE in a sample sheet."
            )
        return folder

    def _list(self, folder: Path, base: Path) -> tuple[list[str], list[Note]]:
        """List a folder's samples, without the sheets or the test set that may lie inside it."""
        top = folder.resolve()
        others = ((base / p).resolve() for p in (self.sheet, self.test_sheet, self.test) if p)
        inside = tuple(f"{p.relative_to(top).as_posix()}/" for p in others if top in p.parents)
        return self._choose(folder, [n for n in list_files(top) if not f"{n}/".startswith(inside)])

    def _describe(
        self, folder: Path, sheet: str | None, base: Path
    ) -> tuple[list[Entry], list[Note]]:
        names, notes = self._list(folder, base)
        entries = [self._from_path(folder, name) for name in names]
        if sheet:
            entries, more = self._apply_sheet(base / sheet, entries, base)
            notes += more
        if not (sheet and self.label):
            loose = {entry.name: None for entry in entries if not entry.label}
            if len(loose) == len(entries):
                raise InputError(
                    f"{folder} gives no classes. Put the files in a folder for each class, "
                    "or add a sample sheet with their names and classes (--sheet)."
                )
            notes += note_files(loose, "in no class's folder")
            entries = [entry for entry in entries if entry.name not in loose]
        if not self.group and "patient" in self.folders:
            depth = self.folders.index("patient")
            if found := sorted({folder_at(entry.name, depth) for entry in entries} - {""}):
                reason = "each is taken for a patient, whose files stay together (see `folders`)"
                notes.append(Note("reinterpreted", f"subfolders {some(found)}", reason, len(found)))
        if not self.group and self.patient_pattern:
            named = [e.name for e in entries if self._patient_in(e.name)]
            reason = "their names give the patient (see `patient_pattern`)"
            notes += note_files(named, reason, "reinterpreted")
        return [replace(e, label="") if is_unlabeled(e.label) else e for e in entries], notes

    def _patient_in(self, name: str) -> str:
        return patient_in(listing.stem(name), self.patient_pattern) if self.patient_pattern else ""

    def _from_path(self, folder: Path, name: str) -> Entry:
        parts = name.split("/")[:-1]
        said: dict[str, list[str]] = defaultdict(list)
        if parts and is_unlabeled(parts[0]) and self.folders[:1] != ["class"]:
            said["class"].append(parts.pop(0))
        for role, part in zip(self.folders, parts, strict=False):
            said[role].append(part)
        return Entry(
            path=folder / name,
            name=name,
            label=next(iter(said["class"]), ""),
            patient="/".join(said["patient"]) or self._patient_in(name),
            batches={"folder": "/".join(said["batch"])} if said["batch"] else {},
            test=False,
        )

    def _apply_sheet(
        self, path: Path, entries: list[Entry], base: Path
    ) -> tuple[list[Entry], list[Note]]:
        assert self.file
        column, _, value = ("" if self._test_folder(base) else self.test or "").partition("=")
        used = list(filter(None, [self.file, self.label, self.group, column, *self.batch]))
        grid = read_grid(path, wanted=used)
        index = sheets.FileIndex([entry.name for entry in entries])
        rows, notes = sheets.match_rows(grid, index, self.file, self.label)
        cells = {name: grid.column(name) for name in used}
        if column and level_key(value) not in map(level_key, cells[column]):
            hint = suggest(value, sorted(set(cells[column])))
            raise InputError(f'{grid.where}, column "{column}" never holds "{value}". {hint}')
        if unused := [f'"{c}"' for c in grid.header if c not in map(grid.find, used)]:
            reason = f"the features come from the {self.kind} alone"
            notes.append(Note("dropped", f"column {some(unused)} of {grid.where}", reason))

        described: list[Entry] = []
        absent: list[Entry] = []
        for entry in entries:
            if (i := rows.get(entry.name)) is not None:
                entry = replace(
                    entry,
                    label=cells[self.label][i] if self.label else entry.label,
                    patient=cells[self.group][i] if self.group else entry.patient,
                    batches=entry.batches | {name: cells[name][i] for name in self.batch},
                    test=bool(column) and level_key(cells[column][i]) == level_key(value),
                )
            (absent if i is None and not is_unlabeled(entry.label) else described).append(entry)
        notes += note_files([entry.name for entry in absent], f"not in {grid.where}")
        return described, grid.notes + notes

    @classmethod
    def _descend(cls, path: Path, hints: Hints) -> tuple[Path, str | None]:
        """Step into a lone wrapping folder, and into "train" where "test" lies beside it."""
        while not (hints.sheet or cls._find_sheet(path)):
            tops = sorted({folder_at(name, 0) for name in cls._own(list_files(path))} - {""})
            parts = {fold(top).removesuffix("ing"): path / top for top in tops}
            if parts.keys() == {"train", "test"}:
                return parts["train"], hints.test or str(parts["test"])
            if "train" in parts and len(tops) > 1:
                raise InputError(
                    f"{path} holds {some(tops)}, which are not classes. "
                    "Give the training folder, and the test folder with --test."
                )
            if len(tops) != 1:
                break
            inner = path / tops[0]
            if not (cls._find_sheet(inner) or any("/" in name for name in list_files(inner))):
                break
            path = inner
        return path, hints.test

    @classmethod
    def _find_sheet(cls, folder: Path) -> Path | None:
        names = list_files(folder)
        found = sheets.find_sheets(folder, names, sheets.FileIndex(cls._own(names)))
        if len(found) > 1:
            raise InputError(f"{folder} has several sample sheets: {some(found)}. Give --sheet.")
        return folder / found[0] if found else None

    def _infer_columns(self, path: Path, names: list[str], hints: Hints) -> dict[str, str]:
        """Choose the sheet's columns. Give the label that it has for each file."""
        named = list(filter(None, [hints.label, hints.group, *hints.batch, *hints.drop]))
        grid = read_grid(path, wanted=named)
        index = sheets.FileIndex(names)
        self.file = sheets.file_column(grid, index)
        if not self.file:
            raise InputError(f"{grid.where} has no column of file names, such as {names[0]}.")
        taken = {self.file, *map(grid.find, named)}
        if self.test and (column := self.test.partition("=")[0]) in grid:
            taken.add(grid.find(column))
        free = [column for column in grid.header if column not in taken]
        self.batch = [*map(grid.find, hints.batch), *filter(is_batch_name, free)]
        free = [column for column in free if column not in self.batch]
        self.group = grid.find(hints.group) if hints.group else sheets.patient_column(grid, free)
        free = [column for column in free if column != self.group]
        flat = len({folder_at(name, 0) for name in names} - {""}) < 2
        self.label = (
            grid.find(hints.label)
            if hints.label
            else sheets.label_column(grid, free, required=flat)
        )
        rows, _ = sheets.match_rows(grid, index, self.file, self.label)
        labels = unify(grid.column(self.label or self.file))
        return {name: labels[i] for name, i in rows.items()}


def _readable(where: object, names: list[str], measured: Measured) -> tuple[list[int], list[Note]]:
    """Give the positions of the files that were read, and notes that name the others."""
    by_reason = defaultdict(list)
    for i, reason in sorted(measured.unreadable.items()):
        by_reason[reason].append(names[i])
    notes = [note for reason, files in by_reason.items() for note in note_files(files, reason)]
    kept = [i for i in range(len(names)) if i not in measured.unreadable]
    if not kept:
        raise InputError(f"{where}: no file can be used. {names[0]}: {measured.unreadable[0]}.")
    return kept, notes
