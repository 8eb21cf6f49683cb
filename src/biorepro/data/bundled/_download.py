"""Fetch the papers' public data sets, from pinned URLs or a mirror, and verify them."""

import csv
import gzip
import hashlib
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

lazy from tqdm import tqdm

from biorepro._errors import InputError, some, suggest
from biorepro.data.bundled._http import CHUNK, MIRROR, get, write_chunks
from biorepro.data.bundled._staging import staging
lazy from biorepro.data.folders._listing import list_files

RESOURCES = Path(__file__).parent / "resources"

type Fetch = Callable[[str, Path], None]  # puts the file of that name at that path


@dataclass(frozen=True, kw_only=True)
class Remote:
    """A public data set: files with a URL and a checksum each, or one archive and its digest."""

    files: list[str]
    checksums: dict[str, str] = field(default_factory=dict)
    urls: dict[str, str] = field(default_factory=dict)
    archive: str = ""
    archive_digest: str = ""
    extras: dict[str, bytes] = field(default_factory=dict)  # files that we add

    def wrong(self, folder: Path) -> list[str]:
        """List the files that a folder lacks, or holds in another form."""
        if not self.archive:
            return [name for name in self.files if not self.is_right(name, folder / name)]
        found = {name: _checksum(folder / name, "sha256") for name in self.files}
        return [] if _digest(found) == self.archive_digest else self.files

    def is_right(self, name: str, path: Path) -> bool:
        """Check a file against its own checksum."""
        kind, _, expected = self.checksums[name].partition(":")
        return _checksum(path, kind) == expected

    def digest(self) -> str:
        """Identify the content of a verified copy."""
        extras = {name: hashlib.sha256(data).hexdigest() for name, data in self.extras.items()}
        return _digest(self.checksums | extras | {"": self.archive_digest})


def download(name: str, folder: Path) -> str:
    """Make a folder hold a public data set, verified, and give a digest of its content.

    The folder appears only once it is complete. Files that were verified before a failure or a
    kill are kept for the next call. If `BIOREPRO_MIRROR` is set, the files come from the folder
    or zip of that name there, and the network is never used.

    Parameters
    ----------
    name : {"ovarian", "ovarian_lowres", "ovarian_highres", "blood_cells", "pancreas"}
    folder : Path
        For this data set alone, such as ``data/bundled/ovarian``.
    """
    remote, folder = _remote(name), Path(folder).resolve()
    with staging(folder) as work:
        stage = work / "files"
        if folder.exists():
            _refuse_other_files(folder, remote, name)
            has_extras = all(
                (folder / file).is_file() and (folder / file).read_bytes() == data
                for file, data in remote.extras.items()
            )
            if has_extras and not remote.wrong(folder):
                return remote.digest()
            shutil.copytree(folder, stage, copy_function=os.replace, dirs_exist_ok=True)
            shutil.rmtree(folder)
        stage.mkdir(parents=True, exist_ok=True)
        if wrong := remote.wrong(stage):
            _complete(name, remote, wrong, stage)
        for file, data in remote.extras.items():
            (stage / file).write_bytes(data)
        stage.rename(folder)
        shutil.rmtree(work)
    return remote.digest()


def _remote(name: str) -> Remote:
    archives, files = _read_table("archives.tsv"), _read_table("sources.tsv")
    for row in archives:
        if row["dataset"] == name:
            return _archive(row)
    if not (own := [row for row in files if row["dataset"] == name]):
        known = sorted({row["dataset"] for row in archives + files})
        raise InputError(f'There is no public data set "{name}". {suggest(name, known)}')
    return Remote(
        files=[row["file"] for row in own],
        checksums={row["file"]: row["checksum"] for row in own},
        urls={row["file"]: row["url"] for row in own},
    )


def _archive(pin: dict[str, str]) -> Remote:
    """Describe a data set that comes as one archive, and write its sample sheet.

    Its `listing` has a row for each file, `path` spells that file's place from the row, and the
    `sheet` columns go into samples.csv. A host may pack an archive anew, so `digest` covers the
    files instead: find * -type f | LC_ALL=C sort | xargs sha256sum | sha256sum
    """
    with gzip.open(RESOURCES / pin["listing"], "rt", encoding="utf-8") as stream:
        rows = {pin["path"].format(**row): row for row in csv.DictReader(stream)}
    columns = pin["sheet"].split(",")
    lines = [["file", *columns]]
    lines += [[file, *(rows[file][column] for column in columns)] for file in sorted(rows)]
    return Remote(
        files=sorted(rows),
        archive=pin["url"],
        archive_digest=pin["digest"],
        extras={"samples.csv": "".join(",".join(line) + "\n" for line in lines).encode()},
    )


def _read_table(name: str) -> list[dict[str, str]]:
    with (RESOURCES / name).open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def _checksum(path: Path, kind: str) -> str:
    if not path.is_file():
        return ""
    data = path.read_bytes()
    if kind == "git-blob-sha1":
        return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()
    return hashlib.sha256(data).hexdigest()


def _digest(checksums: dict[str, str]) -> str:
    lines = (f"{checksums[name]}  {name}\n" for name in sorted(checksums))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def _refuse_other_files(folder: Path, remote: Remote, name: str) -> None:
    """They would be read as samples, and are not ours to delete."""
    if others := sorted(set(list_files(folder)) - {*remote.files, *remote.extras}):
        raise InputError(f"{folder} holds files that are not {name}'s: {some(others)}. Move them.")


def _complete(name: str, remote: Remote, wrong: list[str], stage: Path) -> None:
    origin = f"The copy in {MIRROR}" if os.environ.get(MIRROR) else "The download"
    advice = f"{origin} is damaged or has changed. Try again, or set {MIRROR} to a good copy."
    incoming = stage.with_name("incoming")
    try:
        with _origin(name, remote, stage.with_name("archive.zip")) as fetch:
            for file in tqdm(wrong, f"Fetching {name}", unit="file", disable=None):
                fetch(file, incoming)
                if remote.checksums and not remote.is_right(file, incoming):
                    raise InputError(f"{name}: {file} has the wrong checksum. {advice}")
                (stage / file).parent.mkdir(parents=True, exist_ok=True)
                incoming.replace(stage / file)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{name}: the archive cannot be unpacked ({error}). {advice}") from error
    finally:
        incoming.unlink(missing_ok=True)
    if remote.archive and remote.wrong(stage):
        shutil.rmtree(stage)
        raise InputError(f"{name}: the files have the wrong checksum. {advice}")


@contextmanager
def _origin(name: str, remote: Remote, archive: Path) -> Iterator[Fetch]:
    if mirror := os.environ.get(MIRROR):
        top = Path(mirror).expanduser()
        if (top / name).is_dir():
            yield partial(_copy, top / name)
        elif (top / f"{name}.zip").is_file():
            with _unzipping(top / f"{name}.zip", remote.files[0]) as fetch:
                yield fetch
        else:
            raise InputError(
                f"{MIRROR} is {top}, which has no folder {name} and no {name}.zip. "
                f"Add one, or unset {MIRROR} to download it."
            )
    elif remote.archive:
        try:
            get(remote.archive, archive)
            with _unzipping(archive, remote.files[0]) as fetch:
                yield fetch
        finally:
            archive.unlink(missing_ok=True)
    else:
        yield lambda file, target: get(remote.urls[file], target)


def _copy(folder: Path, file: str, target: Path) -> None:
    if not (folder / file).is_file():
        raise InputError(f"The mirror's {folder} lacks {file}. Copy the whole data set there.")
    shutil.copyfile(folder / file, target)


@contextmanager
def _unzipping(path: Path, example: str) -> Iterator[Fetch]:
    """Take files from a zip by our names for them. Its own names never decide where we write."""
    with zipfile.ZipFile(path) as archive:
        members = set(archive.namelist())
        wrapped = (m.removesuffix(example) for m in members if f"/{m}".endswith(f"/{example}"))
        top = min(wrapped, key=lambda prefix: (len(prefix), prefix), default="")

        def extract(file: str, target: Path) -> None:
            if top + file not in members:
                raise zipfile.BadZipFile(f"it lacks {file}")
            with archive.open(top + file) as stream:
                write_chunks(iter(partial(stream.read, CHUNK), b""), target, file)

        yield extract
