"""Read a folder of cell photographs into measurements."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from biorepro._errors import InputError
from biorepro._workers import count_workers, map_in_workers
from biorepro.data._dataset import Dataset, Layout
from biorepro.data.folders._files import Measured
from biorepro.data.folders._listing import note_files
from biorepro.data.folders._source import FolderSource

DESCRIPTION = (
    "In each image the white cell and its nucleus were segmented by optical density, with no "
    "trained model, and their colour, shape and texture were measured."
)
FILES_PER_WORKER = 500  # fewer are measured in less time than a process takes to start


@dataclass(kw_only=True)
class ImageSource(FolderSource):
    """Photographs of stained blood smears, each showing one white cell."""

    kind: ClassVar[str] = "images"
    suffixes: ClassVar[tuple[str, ...]] = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff")

    keep_empty: bool = field(
        default=False,
        metadata={"help": "Keep images with no cell, as samples with every measurement missing."},
    )

    def read(self, base: Path, *, n_jobs: int = 1) -> Dataset:
        from biorepro.data.images._contact_sheet import draw_contact_sheet

        dataset = super().read(base, n_jobs=n_jobs)
        paths = {entry.name: entry.path for entry in self.entries(base)[0]}
        return replace(dataset, contact_sheet=draw_contact_sheet(dataset, paths))

    def measure(
        self, paths: list[Path], names: list[str], layout: Layout | None, n_jobs: int
    ) -> Measured:
        from tqdm import tqdm

        from biorepro.features.cells._measure import CELL_FEATURES, CELL_VIEWS

        own = Layout(features=list(CELL_FEATURES), views=[list(view) for view in CELL_VIEWS])
        if layout and layout.features != own.features:
            raise InputError("The model was fitted to other cell measurements. Run `dvc repro`.")
        workers = count_workers(n_jobs, 1 + len(paths) // FILES_PER_WORKER)
        keep_empty = self.keep_empty and layout is None  # a prediction from nothing is a guess
        tasks = map_in_workers(partial(_measure_file, keep_empty=keep_empty), paths, workers)
        results = list(tqdm(tasks, "Measuring cells", len(paths), leave=False, disable=None))
        rows = [result for result in results if not isinstance(result, str)]
        empty = [
            name
            for name, result in zip(names, results, strict=True)
            if not isinstance(result, str) and np.isnan(result[0])
        ]
        reason = "no white cell was found, so every measurement is missing"
        return Measured(
            X=np.reshape(rows, (len(rows), len(CELL_FEATURES))),
            notes=note_files(empty, reason, "flagged"),
            layout=own,
            description=DESCRIPTION,
            unreadable={i: result for i, result in enumerate(results) if isinstance(result, str)},
        )


def _measure_file(path: Path, keep_empty: bool) -> np.ndarray | str:
    """Give a file's measurements, or the reason why it has none."""
    import cv2

    from biorepro.data.images._file import read_image
    from biorepro.features.cells._measure import CELL_FEATURES, measure_cell
    from biorepro.features.cells._segment import NoCellError

    cv2.setNumThreads(1)  # the files are spread over the cores already
    try:
        return measure_cell(read_image(path))
    except NoCellError as error:
        return np.full(len(CELL_FEATURES), np.nan) if keep_empty else str(error)
    except InputError as error:
        return str(error)
