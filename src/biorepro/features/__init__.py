"""Turn spectra and cell images into rows of numbers."""

lazy from biorepro.features.cells._measure import CELL_FEATURES, measure_cell
lazy from biorepro.features.spectra._align import align_spectra, bin_spectra
lazy from biorepro.features.spectra._chain import Windows, find_peaks, preprocess_spectrum
lazy from biorepro.features.spectra._peaks import ReferencePeaks

__all__ = [
    "CELL_FEATURES",
    "ReferencePeaks",
    "Windows",
    "align_spectra",
    "bin_spectra",
    "find_peaks",
    "measure_cell",
    "preprocess_spectrum",
]
