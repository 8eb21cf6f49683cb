"""Measure the cells in image files, and say what is doubtful about each."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from tqdm import tqdm

from biorepro._errors import InputError
from biorepro._workers import count_workers, map_in_workers
from biorepro.data.images._file import read_image
from biorepro.features.cells._find import find_cells
from biorepro.features.cells._measure import in_units, measure_in_pixels
from biorepro.features.cells._released import find_released_cell
from biorepro.features.cells._scale import Lengths, Scale

FILES_PER_WORKER = 500  # fewer are measured in less time than a process takes to start

SECOND_CELL = "the image shows more than one white cell, and only the main one was measured"
PLATELET = "the middle of the image shows a platelet, and a white cell beside it was measured"
CUT = "the edge of the image cuts the cell"
NO_RULER = "no red cell gives the scale, so the cell's size is a guess"


@dataclass(frozen=True, kw_only=True)
class Found:
    """One cell of a photograph."""

    values: np.ndarray  # with sizes in pixels
    box: tuple[int, int, int, int]
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What was measured in one file."""

    cells: list[Found]
    lengths: Lengths
    size: str
    camera: str

    def rows(self, scale: Scale | None) -> list[np.ndarray]:
        """Give each cell's measurements. Format 1 has no scale, and sizes relative to the frame."""
        unit = scale.unit(self.lengths) if scale else self.lengths.frame
        return [in_units(cell.values, unit) for cell in self.cells]

    def doubts(self, scale: Scale | None) -> list[str]:
        """Say, for each cell, why its measurements may mislead. Most have nothing to say."""
        shared = [NO_RULER] if scale and scale.is_guess(self.lengths) else []
        return ["; ".join(cell.doubts + shared) for cell in self.cells]


def measure_files(
    paths: list[Path], n_jobs: int, *, all_cells: bool = False, released: bool = False
) -> list[Reading | InputError]:
    """Give each file's reading, or the reason why it has none."""
    workers = count_workers(n_jobs, 1 + len(paths) // FILES_PER_WORKER)
    task = partial(_measure_file, all_cells=all_cells, released=released)
    results = map_in_workers(task, paths, workers)
    return list(tqdm(results, "Measuring cells", len(paths), leave=False, disable=None))


def _measure_file(path: Path, all_cells: bool, released: bool) -> Reading | InputError:
    cv2.setNumThreads(1)  # the files are spread over the cores already
    try:
        image, camera = read_image(path)
        smear = find_released_cell(image) if released else find_cells(image)
    except InputError as error:
        return type(error)(str(error))  # without the traceback, which holds the image
    others = []
    if len(smear.cells) > 1 and not all_cells:
        others.append(SECOND_CELL)
    if smear.of_platelet and not all_cells:
        others.append(PLATELET)
    chosen = sorted(smear.cells, key=lambda cell: cell.box[1]) if all_cells else smear.cells[:1]
    cells = [
        Found(
            values=measure_in_pixels(cell),
            box=cell.box,
            doubts=[*others, CUT] if cell.is_cut and not released else others,
        )
        for cell in chosen
    ]
    width = fmean(length for cell in cells for length in cell.box[2:])
    size = "{} x {}".format(*sorted(image.shape[:2], reverse=True))  # however it is turned
    return Reading(
        cells=cells, lengths=Lengths(smear.ruler, smear.frame, width), size=size, camera=camera
    )
