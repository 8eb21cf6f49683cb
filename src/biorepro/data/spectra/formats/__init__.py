"""Each file format that holds a spectrum, read into a `Recording`."""
