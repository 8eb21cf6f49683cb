"""Turn spectra into rows of numbers."""
