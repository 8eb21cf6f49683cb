"""Read mass spectra."""
