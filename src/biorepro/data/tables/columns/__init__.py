"""What the columns of a `Grid` hold, which of them are features, and the matrix of those."""
