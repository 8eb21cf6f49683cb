"""Write the bundled studies' data as raw files, so that the real readers run on them."""

import shutil
from pathlib import Path

from biorepro._errors import InputError, suggest
from biorepro.data.bundled._simulate_cells import write_cells
from biorepro.data.bundled._simulate_spectra import write_spectra
from biorepro.data.bundled._simulate_tables import write_biomarkers, write_breast, write_wdbc
from biorepro.data.bundled._staging import staging

WRITERS = {
    "spectra": write_spectra,
    "cells": write_cells,
    "biomarkers": write_biomarkers,
    "breast": write_breast,
    "wdbc": write_wdbc,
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
    if name not in WRITERS:
        raise InputError(f'There is no bundled data set "{name}". {suggest(name, WRITERS)}')
    folder = Path(folder).resolve()
    with staging(folder) as work:
        if folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists():
            raise InputError(f"{folder} holds other files. Move them, or choose another folder.")
        shutil.rmtree(work, ignore_errors=True)
        (new := work / "new").mkdir(parents=True)
        WRITERS[name](new, seed)
        (new / MARK).write_text(f"{name}, seed {seed}\n", encoding="utf-8", newline="\n")
        if folder.exists():
            folder.rename(work / "old")
        new.rename(folder)
        shutil.rmtree(work)
