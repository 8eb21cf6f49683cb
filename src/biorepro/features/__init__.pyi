from .cells._measure import CELL_FEATURES as CELL_FEATURES
from .cells._measure import measure_cell as measure_cell
from .spectra._align import align_spectra as align_spectra
from .spectra._align import bin_spectra as bin_spectra
from .spectra._chain import Windows as Windows
from .spectra._chain import find_peaks as find_peaks
from .spectra._chain import preprocess_spectrum as preprocess_spectrum
from .spectra._peaks import ReferencePeaks as ReferencePeaks
