"""Notice samples that are unlike the training data."""
