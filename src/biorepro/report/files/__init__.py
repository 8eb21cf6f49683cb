"""The files that a study leaves."""
