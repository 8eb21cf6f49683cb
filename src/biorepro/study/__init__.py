"""The one path from a user's data to its results, for Python and for every command."""

import lazy_loader

# The public names are in __init__.pyi, and load on first use so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
