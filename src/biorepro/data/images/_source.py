"""Read a folder of cell photographs into measurements."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from biorepro._errors import InputError
from biorepro.data._dataset import Dataset, Layout, Samples
from biorepro.data.evidence._cohort import key
from biorepro.data.folders._files import Measured
from biorepro.data.folders._listing import note_files
from biorepro.data.folders._source import FolderSource
from biorepro.features.cells._scale import Scale
lazy from biorepro.data.images._photographs import CUT, Reading, measure_files
lazy from biorepro.data.images._pictures import Picture, draw_contact_sheet, draw_picture
lazy from biorepro.features.cells._field import NoCellError
lazy from biorepro.features.cells._measure import CELL_FEATURES, CELL_VIEWS

DESCRIPTION = (
    "In each image the white cell and its nucleus were segmented by optical density, with no "
    "trained model, and their colour, shape and texture were measured."
)
IN_RED_CELLS = " Sizes were taken relative to the red cells of the same image."
BOX = ("x", "y", "width", "height")

# Crops that follow each cell come in many sizes, and are no batches.
MAX_SIZES = 5
SIZES_COVER = 0.95


@dataclass(kw_only=True)
class ImageSource(FolderSource):
    """Photographs of stained blood smears, each showing one white cell."""

    kind: ClassVar[str] = "images"
    order_tells: ClassVar[bool] = False  # cells photographed in a row share their light and stain
    suffixes: ClassVar[tuple[str, ...]] = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff")

    keep_empty: bool = key(
        "Keep images with no cell, as samples with every measurement missing.", False
    )

    def read_new(
        self,
        path: Path,
        layout: Layout,
        *,
        sheet: str | None = None,
        n_jobs: int = 1,
        all_cells: bool = False,
    ) -> Samples:
        """Read new images. With `all_cells`, each cell has a row, with its file and its box."""
        if not all_cells:
            return super().read_new(path, layout, sheet=sheet, n_jobs=n_jobs)
        if not (scale := _scale_of(layout)):
            raise InputError(
                "This model takes sizes relative to the frame, so it cannot judge the cells of a "
                "wider field. Fit it again with `dvc repro`, or leave out --all-cells."
            )
        folder, files, notes = self._list_new(path)
        results = measure_files([folder / file for file in files], n_jobs, all_cells=True)
        names: list[str] = []
        places: list[tuple[str, ...]] = []
        rows, doubts, unreadable = [], {}, {}
        for file, result in zip(files, results, strict=True):
            if isinstance(result, InputError):
                unreadable[len(names)] = str(result)
                names.append(file)
                rows.append(np.full(len(layout.features), np.nan))
                places.append((file, "", "", "", ""))
                continue
            rows += result.rows(scale)
            for i, doubt in enumerate(result.doubts(scale)):
                if doubt:
                    doubts[len(names)] = doubt
                names.append(f"{file}#{i + 1}")
                places.append((file, *map(str, result.cells[i].box)))
        position = {file: i for i, file in enumerate(files)}
        metadata = {
            name: [cells[position[place[0]]] for place in places]
            for name, cells in self._new_metadata(path, files, sheet).items()
        }
        metadata |= {name: [place[i] for place in places] for i, name in enumerate(("file", *BOX))}
        return Samples(
            X=np.array(rows),
            names=names,
            notes=notes,
            doubts=doubts,
            unreadable=unreadable,
            metadata=metadata,
        )

    def read_laboratory(
        self, path: Path, layout: Layout, *, n_jobs: int = 1
    ) -> tuple[Layout, np.ndarray]:
        """Measure every whole cell in another laboratory's images, for a model to adapt to.

        The layout that comes with them reads more of that laboratory's images at the same scale.
        """
        folder, files, _ = self._list_new(path)
        results = measure_files([folder / file for file in files], n_jobs, all_cells=True)
        readings = [result for result in results if not isinstance(result, InputError)]
        if not readings:
            raise InputError(f"{path}: no file can be used. {files[0]}: {results[0]}.")
        scale = Scale.fit([reading.lengths for reading in readings])
        rows = [
            row
            for reading in readings
            for cell, row in zip(reading.cells, reading.rows(scale), strict=True)
            if CUT not in cell.doubts
        ]
        X = np.reshape(rows, (len(rows), len(layout.features)))
        return replace(layout, recipe=asdict(scale)), X

    def pictures(self, base: Path, names: list[str]) -> dict[str, Picture]:
        """Draw some of the study's samples with their outlines, as far as their files are there."""
        paths = {entry.name: entry.path for entry in self.entries(base)[0]}
        drawn = {name: draw_picture(paths[name]) for name in names if name in paths}
        return {name: picture for name, picture in drawn.items() if picture}

    def measure(
        self, paths: list[Path], names: list[str], layout: Layout | None, n_jobs: int
    ) -> Measured:
        scale = _scale_of(layout) if layout else None
        results = measure_files(paths, n_jobs, released=bool(layout and not scale))
        readings = {i: r for i, r in enumerate(results) if not isinstance(r, InputError)}
        if not layout and readings:
            scale = Scale.fit([reading.lengths for reading in readings.values()])

        keep_empty = self.keep_empty and not layout  # a prediction from nothing is a guess
        empty = [i for i, r in enumerate(results) if keep_empty and isinstance(r, NoCellError)]
        kept = sorted([*readings, *empty])
        X = np.full((len(paths), len(CELL_FEATURES)), np.nan)
        for i, reading in readings.items():
            X[i] = reading.rows(scale)[0]
        doubts = {i: doubt for i, r in readings.items() if (doubt := r.doubts(scale)[0])}

        reason = "no white cell was found, so every measurement is missing"
        notes = note_files([names[i] for i in empty], reason, "flagged")
        if not layout:
            reasons = {names[i]: doubt.split("; ") for i, doubt in doubts.items()}
            for reason in sorted({reason for own in reasons.values() for reason in own}):
                files = [name for name, own in reasons.items() if reason in own]
                notes += note_files(files, reason, "flagged")
        return Measured(
            X=X[kept],
            layout=Layout(
                features=list(CELL_FEATURES),
                views=[list(view) for view in CELL_VIEWS],
                recipe=asdict(scale) if scale else {},
            ),
            unreadable={i: str(results[i]) for i in sorted(set(range(len(paths))) - set(kept))},
            doubts=doubts,
            notes=notes,
            description=DESCRIPTION + IN_RED_CELLS if scale and scale.red_cells else DESCRIPTION,
            batches=_batches([readings.get(i) for i in kept]),
        )

    def _illustrate(self, dataset: Dataset, paths: dict[str, Path]) -> Dataset:
        return replace(dataset, contact_sheet=draw_contact_sheet(dataset, paths))


def _scale_of(layout: Layout) -> Scale | None:
    """Give the scale of a model's sizes. A model of format 1 has none."""
    if layout.features != list(CELL_FEATURES):
        raise InputError("The model was fitted to other cell measurements. Run `dvc repro`.")
    return Scale.from_recipe(layout.recipe) if layout.recipe else None


def _batches(readings: list[Reading | None]) -> dict[str, list[str]]:
    """Give each image's camera and size, where they differ. An image with no cell has neither."""
    cameras = [reading.camera if reading else "" for reading in readings]
    sizes = [reading.size if reading else "" for reading in readings]
    batches = {}
    if len({reading.camera for reading in readings if reading}) > 1:
        batches["camera"] = [camera or "not recorded" for camera in cameras]
    counts = Counter(filter(None, sizes))
    common = {size: count for size, count in counts.most_common(MAX_SIZES) if count > 1}
    if len(common) > 1 and sum(common.values()) >= SIZES_COVER * counts.total():
        batches["image size"] = [size if size in common else "other" for size in sizes]
    return batches
