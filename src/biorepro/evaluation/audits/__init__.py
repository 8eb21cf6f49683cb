"""Checks for the usual reasons why a score misleads."""
