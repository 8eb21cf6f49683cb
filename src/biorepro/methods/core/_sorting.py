"""Sort the columns of a table, without starting again each time that it gains a few rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

# The rows that were last sorted as a whole, and their sorted columns.
_head: ContextVar[tuple[np.ndarray, np.ndarray] | None] = ContextVar("head", default=None)


@contextmanager
def growing_table() -> Iterator[None]:
    """Within this block, `sort_in_two_parts` remembers a table, which must not be written to."""
    token = _head.set((np.empty((0, 0)), np.empty((0, 0))))
    try:
        yield
    finally:
        _head.reset(token)


def sort_in_two_parts(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the (n_columns, n_rows) sorted columns of the first rows, and those of the rest.

    There is a rest only inside `growing_table`, if most of `X` is a table that was sorted before.

    Examples
    --------
    >>> X = np.array([[3.0], [1.0], [2.0]])
    >>> with growing_table():
    ...     _ = sort_in_two_parts(X[:2])
    ...     sort_in_two_parts(X)
    (array([[1., 3.]]), array([[2.]]))
    """
    if remembered := _head.get():
        rows, head = remembered
        has_grown = len(rows) < len(X) < 2 * len(rows)
        # Compare the bits, or a gap would differ from itself.
        if has_grown and np.array_equal(rows.view("u8"), X[: len(rows)].view("u8")):
            return head, _sort_columns(X[len(rows) :])
    head = _sort_columns(X)
    if remembered:
        _head.set((X, head))
    return head, _sort_columns(X[:0])


def _sort_columns(X: np.ndarray) -> np.ndarray:
    columns = X.T.copy()
    columns.sort(axis=1)
    return columns
