"""Weka's classifiers."""
