"""Draw simulated blood smears. They exercise the image reader, and say nothing about real cells."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
lazy import cv2

PER_CLASS = 60
HEIGHT, WIDTH = 120, 160

# Optical densities in red, green and blue.
RED_CELL = np.array([0.13, 0.28, 0.20])
NUCLEUS = np.array([0.75, 0.95, 0.20])


@dataclass(frozen=True)
class CellType:
    """A class's typical cell. Single cells vary enough for the classes to overlap."""

    radius: float  # in pixels
    nucleus_share: float  # of the cell's area
    lobes: tuple[int, ...]  # equally likely counts
    cytoplasm: tuple[float, float, float]  # optical density
    granules: float  # relative variation of that density


CELL_TYPES = {
    "eosinophil": CellType(21, 0.38, (2, 2, 3), (0.20, 0.46, 0.14), 0.22),
    "lymphocyte": CellType(18, 0.62, (1,), (0.32, 0.34, 0.07), 0.06),
    "monocyte": CellType(22, 0.52, (1, 1, 2), (0.28, 0.33, 0.08), 0.09),
    "neutrophil": CellType(20, 0.38, (2, 3, 3, 4), (0.20, 0.37, 0.10), 0.14),
}


def write_cells(folder: Path, seed: int) -> None:
    """Write JPEGs of simulated smears into a subfolder for each of four kinds of white cell."""
    rng = np.random.default_rng(seed)
    for name, kind in CELL_TYPES.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number in range(1, PER_CLASS + 1):
            jpeg = cv2.imencode(".jpg", cv2.cvtColor(draw_smear(kind, rng), cv2.COLOR_RGB2BGR))[1]
            (folder / name / f"simulated_{name}_{number:02}.jpg").write_bytes(jpeg.tobytes())


def draw_smear(kind: CellType | None, rng: np.random.Generator) -> np.ndarray:
    """Draw red cells and, unless `kind` is None, one white cell, as 8-bit RGB."""
    thickness = np.zeros((HEIGHT, WIDTH), np.float32)
    for centre in rng.integers((WIDTH, HEIGHT), size=(22, 2)).tolist():
        cv2.circle(thickness, centre, int(rng.integers(10, 13)), rng.uniform(0.8, 1.2), cv2.FILLED)
        cv2.circle(thickness, centre, 4, 0.5, cv2.FILLED)
    density = thickness[..., None] * RED_CELL
    if kind:
        _add_white_cell(density, kind, rng)
    density = cv2.GaussianBlur(density * rng.uniform(0.85, 1.15), (0, 0), rng.uniform(0.6, 1.1))
    image = rng.uniform(210, 235, 3) * np.exp(-density) + rng.normal(0, 2, (HEIGHT, WIDTH, 1))
    return image.clip(0, 255).astype(np.uint8)


def _add_white_cell(density: np.ndarray, kind: CellType, rng: np.random.Generator) -> None:
    centre = rng.uniform((40, 35), (WIDTH - 40, HEIGHT - 35))
    radius = kind.radius * rng.lognormal(0, 0.1)
    body = _blob(centre, radius, rng)

    lobes = rng.choice(kind.lobes)
    lobe_radius = radius * (kind.nucleus_share * rng.lognormal(0, 0.16) / lobes) ** 0.5
    distance = (radius - lobe_radius) * (0.3 if lobes == 1 else 0.8)
    angles = rng.uniform(0, 2 * np.pi) + np.arange(lobes) * min(2, 5.4 / lobes)
    offsets = distance * np.column_stack([np.cos(angles), np.sin(angles)])
    nucleus = np.any([_blob(centre + offset, lobe_radius, rng) for offset in offsets], axis=0)

    grain = 3 * cv2.GaussianBlur(rng.normal(size=(HEIGHT, WIDTH)), (0, 0), 0.9)[..., None]
    cytoplasm = kind.cytoplasm * rng.lognormal(0, 0.12, 3)
    density[body] = cytoplasm * (1 + kind.granules * rng.lognormal(0, 0.35) * grain[body])
    density[nucleus] = NUCLEUS * rng.lognormal(0, 0.07, 3) * (1 + 0.1 * grain[nucleus])


def _blob(centre: np.ndarray, radius: float, rng: np.random.Generator) -> np.ndarray:
    """Draw a slightly squashed disc, as a mask."""
    squash = rng.uniform(1, 1.15)
    box = (centre.tolist(), (2 * radius * squash, 2 * radius / squash), rng.uniform(0, 180))
    return cv2.ellipse(np.zeros((HEIGHT, WIDTH), np.uint8), box, 1, cv2.FILLED) > 0
