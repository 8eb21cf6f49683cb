"""Keep data sets and trials, and compute only those that are missing."""
