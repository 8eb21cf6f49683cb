"""Reproduce three biomedical classification papers, and run their methods on your own data."""

import lazy_loader

__version__ = "0.2.0"

# The public names are in __init__.pyi, and load on first use so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
