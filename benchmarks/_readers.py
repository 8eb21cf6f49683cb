"""Measuring cell images and reading spectra, against OpenCV and pandas."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import _data
from benchmarks._measure import Bench, apart
from benchmarks._table import Race
from biorepro import data

N_IMAGES = 500
SPECTRA = 216, 350_000, 39_905  # files, lines in each, and m/z values that all of them have
TINY_SPECTRA = 4, 100_000, 1000  # still long enough for the same parser


def cells(bench: Bench) -> Iterator[Race]:
    """From a JPEG file to its measurements, against decoding alone."""
    paths = _data.blood_cell_files(bench, "TRAIN")
    kind = "blood-cell" if paths else "simulated"
    paths = paths or apart(_write_cells, bench.folder / "cells", 4 if bench.small else N_IMAGES)
    paths = paths[:: max(len(paths) // N_IMAGES, 1)]
    costs = (bench.measure(side, partial(tuple, (paths[:2], paths))) for side in (_cells, _decode))
    ours, peer = (replace(cost, seconds=cost.seconds / len(paths)) for cost in costs)
    yield Race(f"Cell features, per {kind} image of 320 x 240", ours, peer, 1 / 12)


def _write_cells(folder: Path, n_images: int) -> list[Path]:
    import cv2
    import numpy as np

    from biorepro.data.bundled._simulate_cells import CELL_TYPES, draw_smear

    folder.mkdir()
    rng, kinds = np.random.default_rng(0), list(CELL_TYPES.values())
    for i in range(n_images):
        image = cv2.resize(draw_smear(kinds[i % len(kinds)], rng), (320, 240))
        cv2.imwrite(str(folder / f"{i}.jpg"), image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])
    return sorted(folder.iterdir())


def _cells(paths: list[Path]) -> None:
    data.ImageSource(path=".", keep_empty=True).measure(paths, list(map(str, paths)), None, 1)


def _decode(paths: list[Path]) -> None:
    import cv2

    cv2.setNumThreads(1)
    for path in paths:
        cv2.imread(str(path))


def spectra(bench: Bench) -> Iterator[Race]:
    """From text files to one matrix, against `read_csv` and an inner join."""
    shape = TINY_SPECTRA if bench.small else SPECTRA
    folders = bench.folder / "few_spectra", bench.folder / "many_spectra"
    for folder, size in zip(folders, (TINY_SPECTRA, shape), strict=True):
        apart(_write_spectra, folder, *size)
    ours, peer = (bench.measure(side, partial(tuple, folders)) for side in (_spectra, _join))
    shutil.rmtree(folders[1])  # a gigabyte
    job = f"Reading and aligning {shape[0]} simulated spectra of {shape[1]:,} lines"
    yield Race(job, ours, peer, 3, max_bytes=1e9)


def _write_spectra(folder: Path, n_files: int, n_lines: int, n_shared: int) -> None:
    """Write files that leave out points of one grid, as the ovarian paper's omit zero counts."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    rng = np.random.default_rng(0)
    grid = np.linspace(700**0.5, 12_000**0.5, round(1.066 * n_lines)) ** 2
    mz = pa.array([f"{value:.3f}" for value in grid])
    optional = rng.permutation(len(grid))[n_shared:]
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    for i in range(n_files):
        kept = np.ones(len(grid), dtype=bool)
        kept[rng.choice(optional, len(grid) - n_lines, replace=False)] = False
        table = pa.table({"mz": mz.filter(kept), "count": rng.geometric(0.03, n_lines)})
        path = folder / ("cancer", "normal")[i % 2] / f"{i}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        csv.write_csv(table, path, options)


def _spectra(folder: Path) -> str:
    return f"{data.SpectraSource(path='.').read(folder).X.shape[1]:,} columns"


def _join(folder: Path) -> str:
    import pandas as pd

    paths = sorted(folder.glob("*/*.txt"))
    tables = (pd.read_csv(path, sep="\t", header=None, index_col=0) for path in paths)
    return f"{pd.concat(tables, axis=1, join='inner').to_numpy().T.shape[1]:,} columns"
