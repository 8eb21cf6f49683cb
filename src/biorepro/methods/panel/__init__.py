"""A few markers in a logistic formula."""
