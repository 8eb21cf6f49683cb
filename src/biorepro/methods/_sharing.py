"""Let estimators that are fitted on the same rows share the work that they have in common."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import joblib

T = TypeVar("T")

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


def shared(key: tuple[Any, ...], compute: Callable[[], T]) -> T:
    """Call `compute`, or reuse its result. `key` holds all that the result depends on."""
    results = _results.get()
    if results is None:
        return compute()
    digest = joblib.hash(key)
    if digest not in results:
        results[digest] = compute()
    return results[digest]
