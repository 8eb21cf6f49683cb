"""Compile a function with Numba, and keep the result wherever that is possible."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

from biorepro._digests import PACKAGE, code_digest

CONFIG: Any = numba.config  # its settings are made when it is imported


def compiled(**options: Any) -> Callable[[Any], Any]:
    """Decorate as ``numba.njit`` does, with a cache that follows the function's subpackage.

    Numba recompiles when a function's own file changes, but not when one that it calls does.
    """

    def decorate(function: Any) -> Any:
        kernel = numba.njit(**options)(function)
        if kernel is function:  # NUMBA_DISABLE_JIT is set
            return kernel
        subpackage = "/".join(function.__module__.split(".")[1:3])
        usual = CONFIG.CACHE_DIR
        top = usual or PACKAGE / "__pycache__"
        CONFIG.CACHE_DIR = f"{top}/numba-{code_digest(subpackage)}"
        with suppress(RuntimeError):  # no folder can be written, so each process compiles
            kernel.enable_caching()
        CONFIG.CACHE_DIR = usual
        return kernel

    return decorate
