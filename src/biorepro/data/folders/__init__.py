"""What spectra and images share: a file for each sample, in folders."""
