from .cells._measure import CELL_FEATURES as CELL_FEATURES
from .cells._measure import measure_cell as measure_cell
from .spectra._align import align_spectra as align_spectra
from .spectra._align import bin_spectra as bin_spectra
