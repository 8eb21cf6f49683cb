"""Fit estimators fold by fold, and keep their held-out predictions."""
