"""Cell images and spectra, against OpenCV, pandas and MALDIquant."""

import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

lazy import cv2
lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import csv

from benchmarks import _data
from benchmarks._measure import Bench, Cost, apart
from benchmarks._table import Race
from biorepro import data
lazy from biorepro.data.bundled._simulate_cells import CELL_TYPES, draw_smear
lazy from biorepro.features.spectra._chain import Windows, find_peaks, preprocess_spectrum

N_IMAGES = 500
SPECTRA = 216, 350_000, 39_905  # files, lines in each, and m/z values that all of them have
TINY_SPECTRA = 4, 100_000, 1000  # still long enough for the same parser
N_POINTS = 20_000  # of a spectrum that is preprocessed
N_CHAINS = 50  # that are timed together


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
    folder.mkdir()
    rng, kinds = np.random.default_rng(0), list(CELL_TYPES.values())
    for i in range(n_images):
        image = cv2.resize(draw_smear(kinds[i % len(kinds)], rng), (320, 240))
        cv2.imwrite(str(folder / f"{i}.jpg"), image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])
    return sorted(folder.iterdir())


def _cells(paths: list[Path]) -> None:
    data.ImageSource(path=".", keep_empty=True).measure(paths, list(map(str, paths)), None, 1)


def _decode(paths: list[Path]) -> None:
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
    paths = sorted(folder.glob("*/*.txt"))
    tables = (pd.read_csv(path, sep="\t", header=None, index_col=0) for path in paths)
    return f"{pd.concat(tables, axis=1, join='inner').to_numpy().T.shape[1]:,} columns"


def preprocessing(bench: Bench) -> Iterator[Race]:
    """From a spectrum to its peaks, against MALDIquant, where R has it."""
    check = ["Rscript", "-e", "library(MALDIquant)"]
    if not shutil.which("Rscript") or subprocess.run(check, capture_output=True).returncode:
        return
    path, n_chains = bench.folder / "profile.csv", 2 if bench.small else N_CHAINS
    apart(_write_profile, path)
    ours = bench.measure(_chains, partial(_load_profile, path, n_chains))
    script = Path(__file__).with_name("maldiquant.R")
    clock = "user.self" if bench.cpu else "elapsed"
    words = ["Rscript", str(script), str(path), str(n_chains), clock]
    seconds, n_peaks = subprocess.check_output(words, text=True).split()
    memory = bench.command([*words[:3], "1", clock], bench.folder).peak
    yield Race(
        f"Preprocessing and peaks, per simulated spectrum of {N_POINTS:,} points",
        replace(ours, seconds=ours.seconds / n_chains),
        Cost(float(seconds), memory, f"{n_peaks} peaks"),
        5,
    )


def _write_profile(path: Path) -> None:
    rng = np.random.default_rng(0)
    mz = np.linspace(2000**0.5, 20_000**0.5, N_POINTS) ** 2
    shapes = np.exp(-0.5 * ((mz / rng.choice(mz, (150, 1)) - 1) / 0.0006) ** 2)
    counts = rng.poisson(200 + 4000 * np.exp(-mz / 4000) + rng.lognormal(7, 1, 150) @ shapes)
    np.savetxt(path, np.column_stack([mz, counts]), delimiter=",")


def _load_profile(path: Path, n_chains: int) -> tuple[list, list]:
    spectrum = np.loadtxt(path, delimiter=",").T.copy()
    return [spectrum], [spectrum] * n_chains


def _chains(spectra: list) -> str:
    windows = Windows(smoothing=10, baseline=100, peak=20)
    for mz, intensity in spectra:
        peaks = find_peaks(preprocess_spectrum(mz, intensity, windows), windows.peak)
    return f"{len(peaks)} peaks"
