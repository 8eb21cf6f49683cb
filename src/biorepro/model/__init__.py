"""The frozen model: its file, and its predictions."""

import lazy_loader

# The public names are in __init__.pyi, and load on first use so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
