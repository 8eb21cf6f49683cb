from ._cells import CELL_FEATURES as CELL_FEATURES
from ._cells import measure_cell as measure_cell
from ._spectra import align_spectra as align_spectra
from ._spectra import bin_spectra as bin_spectra
