"""Scores, their intervals, and comparisons between them."""
