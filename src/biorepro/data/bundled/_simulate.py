"""Write the bundled studies' data as raw files, so that the real readers run on them."""

import shutil
from importlib import import_module
from pathlib import Path

from biorepro._errors import InputError, suggest
from biorepro.data.bundled._staging import staging

MODULES = {  # each has `write_<name>(folder, seed)`
    "spectra": "_simulate_spectra",
    "cells": "_simulate_cells",
    "biomarkers": "_simulate_tables",
    "breast": "_simulate_tables",
    "wdbc": "_simulate_tables",
}
MARK = ".generated"


def simulate(name: str, folder: Path, seed: int = 0) -> None:
    """Make a folder hold a bundled data set. The same seed gives the same bytes.

    Parameters
    ----------
    name : {"spectra", "cells", "biomarkers", "breast", "wdbc"}
        All are simulated but "wdbc", which is real and comes with scikit-learn.
    folder : Path
        It must be new, empty, or the result of an earlier call, which is then replaced.
    """
    if name not in MODULES:
        raise InputError(f'There is no bundled data set "{name}". {suggest(name, MODULES)}')
    write = getattr(import_module(f"biorepro.data.bundled.{MODULES[name]}"), f"write_{name}")
    folder = Path(folder).resolve()
    with staging(folder) as work:
        if folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists():
            raise InputError(f"{folder} holds other files. Move them, or choose another folder.")
        shutil.rmtree(work, ignore_errors=True)
        (new := work / "new").mkdir(parents=True)
        write(new, seed)
        (new / MARK).write_text(f"{name}, seed {seed}\n", encoding="utf-8", newline="\n")
        if folder.exists():
            folder.rename(work / "old")
        new.rename(folder)
        shutil.rmtree(work)
