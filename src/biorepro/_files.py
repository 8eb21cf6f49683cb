"""Write files whole, never over what someone else wrote, and name them in messages.

A folder that biorepro writes results into gets a hidden receipt, with a hash of each file written.
A file is biorepro's own, and may be replaced, only for as long as it matches the receipt.
"""

import hashlib
import json
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from biorepro._errors import InputError, some

RECEIPT = ".biorepro-folder"  # for a set of results, which is replaced as a whole
SINGLES = ".biorepro-files"  # for files that were written one by one, and outlive such a set
HIDING = "# Reports can name samples.\n*\n"  # the .gitignore of a folder of results
# What file managers, spreadsheet programs and a killed command leave behind.
LITTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|~\$.*|\.~lock\..*|\..*\.partial")


def write_whole(path: Path, content: bytes | str) -> None:
    """Replace a file in one step, so that a kill or a full disk never leaves a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def hide_from_git(folder: Path) -> None:
    """Keep a folder of results out of whichever repository it lies in."""
    write_whole(folder / ".gitignore", HIDING)


def is_own(path: Path) -> bool:
    """Tell whether a file is as `write_own` left it."""
    return _matches(path, _read_receipt(path.with_name(SINGLES)).get(path.name, set()))


def check_file(path: Path) -> None:
    """Refuse a path that is taken, unless by a file that is as biorepro wrote it."""
    if path.is_dir():
        raise InputError(f"{shown(path)} is a folder. Give the name of a file.")
    if path.exists() and not is_own(path):
        raise _would_be_lost([path])


def write_own(path: Path, content: bytes | str) -> None:
    """Write a result file whole. Only an unchanged earlier result is replaced."""
    check_file(path)
    content = content.encode() if isinstance(content, str) else content
    _extend_receipt(path.with_name(SINGLES), {path.name: text_hash(content)})
    write_whole(path, content)


def check_folder(folder: Path) -> None:
    """Refuse, before any work, a folder that is someone else's or whose results were edited."""
    receipt = _read_receipt(folder / RECEIPT)
    if not receipt and files_in(folder):
        raise InputError(f"{shown(folder)} holds other files. Choose a new or empty folder.")
    written = [folder / name for name in receipt if (folder / name).exists()]
    if edited := sorted(set(written) - set(own_files(folder))):
        raise _would_be_lost(edited)


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Give an empty folder to write into, whose files then take the place of earlier results.

    If the block fails, or a file that is not biorepro's own is in the way, nothing changes.
    """
    fresh = folder / f".{uuid.uuid4().hex[:8]}.partial"
    fresh.mkdir(parents=True)
    try:
        yield fresh
        hashes = _hashes(fresh, files_in(fresh))
        earlier, targets = set(own_files(folder)), {folder / name for name in hashes}
        if taken := sorted(path for path in targets - earlier if path.exists()):
            raise _would_be_lost(taken)
        for path in earlier:
            path.replace(path)  # on Windows this fails if Excel has it open, before any has moved
        _extend_receipt(folder / RECEIPT, hashes)  # first, so that a kill disowns no file
        for name in hashes:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (fresh / name).replace(folder / name)
        for path in earlier - targets:
            path.unlink()
        write_whole(folder / RECEIPT, _receipt_lines(hashes))
    finally:
        shutil.rmtree(fresh, ignore_errors=True)


def own_files(folder: Path) -> list[Path]:
    """List the files that biorepro wrote into a folder, and that have not changed since."""
    receipt = _read_receipt(folder / RECEIPT)
    return [folder / name for name, hashes in receipt.items() if _matches(folder / name, hashes)]


def adopt(folder: Path, files: Iterable[Path]) -> None:
    """Put files on a folder's receipt, as they are, that biorepro is known to have written."""
    if hashes := _hashes(folder, set(files) - set(own_files(folder))):
        _extend_receipt(folder / RECEIPT, hashes)


def files_in(folder: Path) -> list[Path]:
    """List the files at or below a path, without receipts and litter."""
    if folder.is_file():
        return [folder]
    found = []
    for path in sorted(folder.rglob("*")):
        litter = any(LITTER.fullmatch(part) for part in path.relative_to(folder).parts)
        if (
            (path.is_symlink() or path.is_file())
            and path.name not in (RECEIPT, SINGLES)
            and not litter
        ):
            found.append(path)
    return found


def text_hash(content: bytes) -> str:
    """Hash a file's content, whichever line ends git has checked it out with."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:20]


def shown(path: Path) -> str:
    """Spell a path for a message: from the current folder, if it is inside it."""
    whole, here = path.resolve(), Path.cwd().resolve()
    return str(whole.relative_to(here) if whole.is_relative_to(here) else path)


def _would_be_lost(paths: list[Path]) -> InputError:
    return InputError(
        f"{some(map(shown, paths))} would be overwritten, and biorepro did not write what is there "
        "now. Move it away, or choose another place for the results."
    )


def _hashes(folder: Path, files: Iterable[Path]) -> dict[str, str]:
    return {
        path.relative_to(folder).as_posix(): text_hash(path.read_bytes()) for path in sorted(files)
    }


def _matches(path: Path, hashes: set[str]) -> bool:
    return bool(hashes) and path.is_file() and text_hash(path.read_bytes()) in hashes


def _receipt_lines(hashes: dict[str, str]) -> str:
    return "".join(f"{value} {json.dumps(name)}\n" for name, value in hashes.items())


def _extend_receipt(receipt: Path, hashes: dict[str, str]) -> None:
    """Append, so that commands which write into one folder at once lose no line."""
    receipt.parent.mkdir(parents=True, exist_ok=True)
    with receipt.open("ab") as stream:
        stream.write(_receipt_lines(hashes).encode())


def _read_receipt(receipt: Path) -> dict[str, set[str]]:
    """Give the hashes that each file was written with. A damaged line vouches for nothing."""
    found: dict[str, set[str]] = {}
    if receipt.is_file():
        text = receipt.read_text(encoding="ascii", errors="replace")
        for value, quoted in re.findall(r'([0-9a-f]{20}) ("[^\n]*")\n', text):
            try:
                name = json.loads(quoted)
            except ValueError:
                continue
            if not Path(name).anchor and ".." not in Path(name).parts:
                found.setdefault(name, set()).add(value)
    return found
