"""Reproduce three biomedical classification papers, and run their methods on your own data."""

from biorepro._errors import InputError

__all__ = ["InputError"]
