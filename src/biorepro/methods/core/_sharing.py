"""Let estimators that are fitted on the same rows share the work that they have in common."""

import hashlib
import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_results: ContextVar[dict[str, Any] | None] = ContextVar("results", default=None)


@contextmanager
def shared_fits() -> Iterator[None]:
    """Within this block, do identical seeded work only once.

    EnSSL at several thresholds then fits its members once, and several two-stage classifiers
    oversample once. The results are the same as without it.
    """
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def shared[T](key: tuple[Any, ...], compute: Callable[[], T]) -> T:
    """Call `compute`, or reuse its result. `key` holds all that the result depends on."""
    results = _results.get()
    if results is None:
        return compute()
    digest = _digest(key)
    if digest not in results:
        results[digest] = compute()
    return results[digest]


def _digest(key: tuple[Any, ...]) -> str:
    """Hash as `joblib.hash` does, which takes as long as a small fit. Arrays are not copied."""
    digest, rest = hashlib.sha256(), io.BytesIO()
    pickler = pickle.Pickler(rest, 5, buffer_callback=lambda array: digest.update(array.raw()))
    pickler.fast = True  # or equal strings would differ from one string used twice
    pickler.dump(key)
    digest.update(rest.getbuffer())
    return digest.hexdigest()
