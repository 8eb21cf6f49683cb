"""Each file format that holds a table, read into a `Page`."""
