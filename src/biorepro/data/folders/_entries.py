"""From a folder, and its sample sheet, to the list of a study's files and their labels."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from biorepro._errors import InputError, some, suggest
from biorepro.data._dataset import Note
from biorepro.data._hints import Hints
from biorepro.data._labels import check_label_pattern, class_in, fold
from biorepro.data.evidence._cohort import CohortSource, key
from biorepro.data.folders import _sample_sheet as sheets
from biorepro.data.folders._files import FolderFiles
from biorepro.data.folders._listing import (
    folder_at,
    is_unlabeled,
    list_files,
    note_files,
    spot_depth,
    stem,
)
from biorepro.data.folders._roles import ROLES, folders_of
from biorepro.data.folders._zips import holding_file, on_disk
from biorepro.data.tables._grid import Grid
from biorepro.data.tables._read import read_grid


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A file, its label, and its row of the sample sheet."""

    path: Path
    name: str  # in the data set, where those of a test folder start with that folder's
    inner: str  # its path within its own folder
    label: str
    sheet: Grid | None = None
    row: int | None = None
    test: bool = False


@dataclass(kw_only=True)
class FolderEntries(CohortSource, FolderFiles):
    """The keys that say which files a study has, and where their labels are."""

    folders: list[str] = field(
        default_factory=lambda: ["class", "patient"],
        metadata={"help": "Each level of subfolders: class, patient, batch, ignore or auto."},
    )
    label_pattern: str | None = key("A regular expression for the class within a name.")
    sheet: str | None = key("The sample sheet: a table with a row for each file.")
    file: str | None = key("The sheet's column of file names.")
    label: str | None = key("The sheet's column of classes. Without it, folders give them.")
    test: str | None = key("A fixed test set: COLUMN=VALUE in the sheet, or a second folder.")
    test_sheet: str | None = key("That second folder's sample sheet, with the same columns.")

    def files(self, base: Path) -> list[Path]:
        folders = filter(None, (base / self.path, self._test_folder(base)))
        paths = {folder / name for folder in folders for name in self._list(folder, base)[0]}
        paths |= {base / sheet for sheet in (self.sheet, self.test_sheet) if sheet}
        return sorted(set(map(holding_file, paths)))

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
        if self.label and not self.sheet:
            raise InputError("`label` names a column, so `sheet` must be set.")
        check_label_pattern(self.label_pattern)

    def _test_folder(self, base: Path) -> Path | None:
        if not self.test:
            return None
        folder = base / self.test
        is_folder = on_disk(folder).is_dir()
        if self.sheet and "=" in self.test and not is_folder:
            return None
        if not is_folder or (base / self.path).resolve().is_relative_to(folder.resolve()):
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

    def _list_new(self, path: Path) -> tuple[Path, list[str], list[Note]]:
        """Give the folder of some new files, their names, and notes on those left out."""
        path = on_disk(path)
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        if path.is_dir():
            folder, found = path, list_files(path)
            tables = sheets.find_sheets(path, found, sheets.FileIndex(self._own(found)))
        else:
            folder, found, tables = path.parent, [path.name], []
        names, notes = self._choose(path, [name for name in found if name not in tables])
        return folder, names, notes

    def _describe(
        self, folder: Path, sheet: str | None, base: Path
    ) -> tuple[list[Entry], list[Note]]:
        names, notes = self._list(folder, base)
        place = on_disk(folder)
        entries = [Entry(path=place / n, name=n, inner=n, label=self._label_of(n)) for n in names]
        if sheet:
            entries, more = self._apply_sheet(on_disk(base / sheet), entries)
            notes += more
        loose = {entry.name: None for entry in entries if not entry.label}
        if not (sheet and self.label) and len(loose) < len(entries):
            reason = "its name gives no class" if self.label_pattern else "in no class's folder"
            notes += note_files(loose, reason)
            entries = [entry for entry in entries if entry.name not in loose]
        elif self.label_pattern and len(loose) == len(entries):
            raise InputError(f"--label-pattern finds no class in {folder}, as in {names[0]}.")
        elif len(loose) == len(entries):
            reason = "no class is given. Use a folder for each class, --sheet or --label-pattern"
            notes += note_files(loose, reason, "flagged")
        return [replace(e, label="") if is_unlabeled(e.label) else e for e in entries], notes

    def _label_of(self, name: str) -> str:
        if is_unlabeled(top := folder_at(name, 0)):
            return top
        if self.label_pattern and not self.label:
            return class_in(stem(name), self.label_pattern) or class_in(name, self.label_pattern)
        if "class" not in self.folders:
            return ""
        return folders_of(name, self.folders)[self.folders.index("class")]

    def _apply_sheet(self, path: Path, entries: list[Entry]) -> tuple[list[Entry], list[Note]]:
        assert self.file
        grid = read_grid(path, wanted=list(filter(None, [self.file, self.label, self.group])))
        index = sheets.FileIndex([entry.name for entry in entries])
        rows, notes = sheets.match_rows(grid, index, self.file, self.label)
        labels = grid.column(self.label) if self.label else None
        if labels and self.label_pattern:
            labels = [class_in(cell, self.label_pattern) for cell in labels]

        described, absent = [], []
        for entry in entries:
            if (row := rows.get(entry.name)) is not None:
                label = labels[row] if labels else entry.label
                described.append(replace(entry, label=label, sheet=grid, row=row))
            elif is_unlabeled(entry.label):
                described.append(entry)
            else:
                absent.append(entry.name)
        return described, grid.notes + notes + note_files(absent, f"not in {grid.where}")

    @classmethod
    def _descend(cls, path: Path, hints: Hints) -> tuple[Path, str | None]:
        """Step into a lone wrapping folder, and into "train" where "test" lies beside it."""
        while not (hints.sheet or cls._find_sheet(path)):
            names = cls._own(list_files(path))
            tops = sorted({folder_at(name, 0) for name in names} - {""})
            parts = {fold(top).removesuffix("ing"): path / top for top in tops}
            if parts.keys() == {"train", "test"}:
                return parts["train"], hints.test or str(parts["test"])
            if "train" in parts and len(tops) > 1:
                raise InputError(
                    f"{path} holds {some(tops)}, which are not classes. "
                    "Give the training folder, and the test folder with --test."
                )
            if len(tops) != 1 or spot_depth(names) in (0, 1):
                break
            inner = path / tops[0]
            if not (cls._find_sheet(inner) or any("/" in name for name in list_files(inner))):
                break
            path = inner
        return path, hints.test

    @classmethod
    def _find_sheet(cls, folder: Path) -> Path | None:
        names = list_files(folder)
        found = sheets.find_sheets(on_disk(folder), names, sheets.FileIndex(cls._own(names)))
        if len(found) > 1:
            raise InputError(f"{folder} has several sample sheets: {some(found)}. Give --sheet.")
        return folder / found[0] if found else None
