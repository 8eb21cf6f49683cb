"""Choose the unit of a cell's sizes, also where its image shows no red cell."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from biorepro._errors import InputError

FRAME_RULERS = 10  # about as many radii of a red cell span a photograph of one white cell
OTHER_FRAME = 1.2  # the ratio at which two images no longer count as the same size


class Lengths(NamedTuple):
    """What an image says of its own scale, in its pixels."""

    ruler: float | None  # the radius of its red cells
    frame: float  # the square root of its area
    cell: float  # the mean width of its white cells


@dataclass(frozen=True, kw_only=True)
class Scale:
    """The usual `Lengths` in one laboratory's images, and whether most of them show red cells."""

    red_cells: bool
    ruler: float
    frame: float
    cell: float

    @classmethod
    def fit(cls, images: list[Lengths]) -> Self:
        """Take the medians over some images."""
        rulers = [image.ruler for image in images if image.ruler]
        frame, cell = np.median([(image.frame, image.cell) for image in images], axis=0).tolist()
        red_cells = len(rulers) >= len(images) / 2
        ruler = float(np.median(rulers)) if red_cells else frame / FRAME_RULERS
        return cls(
            red_cells=red_cells, ruler=round(ruler, 1), frame=round(frame, 1), cell=round(cell, 1)
        )

    @classmethod
    def from_recipe(cls, recipe: dict[str, Any]) -> Self:
        """Read a scale from a model's file, which may be damaged."""
        lengths = [recipe.get(name) for name in Lengths._fields]
        usable = all(isinstance(length, int | float) and length > 0 for length in lengths)
        if not usable or recipe.keys() != {"red_cells", *Lengths._fields}:
            raise InputError("The model's scale of cell sizes is damaged. Fit the model again.")
        return cls(**recipe)

    def unit(self, image: Lengths) -> float:
        """Give the length, in an image's pixels, that its sizes are multiples of."""
        if self.red_cells:
            return image.ruler or self.ruler  # a crop so tight is taken to be magnified as usual
        # An image of another size was cropped or resized: whichever gives the more usual cell.
        zoom = min(
            (1, image.frame / self.frame),
            key=lambda zoom: abs(np.log(image.cell / (self.cell * zoom))),
        )
        return self.ruler * zoom

    def is_guess(self, image: Lengths) -> bool:
        """Tell whether nothing in an image bears out its unit."""
        if self.red_cells:
            return image.ruler is None
        return not 1 / OTHER_FRAME < image.frame / self.frame < OTHER_FRAME
