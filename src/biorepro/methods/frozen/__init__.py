"""What `auto` and `panel` learn, as plain arrays that predict with NumPy alone.

The names of these classes and of their fields are part of the model file's format.
"""

from biorepro.methods.frozen._forest import Forest
from biorepro.methods.frozen._formula import Formula
from biorepro.methods.frozen._predictor import Predictor, Rule
from biorepro.methods.frozen._smooth import Kernel, Linear, Scale

__all__ = ["Forest", "Formula", "Kernel", "Linear", "Predictor", "Rule", "Scale"]
