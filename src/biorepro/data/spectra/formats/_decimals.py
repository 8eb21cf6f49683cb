"""Parse long files of plain decimal numbers, several times faster than a general CSV reader."""

import numpy as np

from biorepro._compiled import compiled

MAX_DIGITS = 15  # then the digits and the power of ten are exact, and so is their rounded quotient
POWERS = np.array([float(10**n) for n in range(MAX_DIGITS + 1)])
NEWLINE, RETURN, MINUS, ZERO = b"\n\r-0"


def parse_decimals(body: memoryview, mark: bytes, point: bytes) -> np.ndarray | None:
    """Give the two columns of lines such as "700.012<mark>31", or None if any line differs.

    >>> parse_decimals(memoryview(b"1,5;2\\r\\n3;-0,25"), b";", b",").tolist()
    [[1.5, 3.0], [2.0, -0.25]]
    """
    columns = np.empty((2, len(body) // 4 + 1))  # pages that are never written cost nothing
    n_rows = _parse(np.frombuffer(body, np.uint8), ord(mark), ord(point), columns)
    return columns[:, :n_rows] if n_rows else None


@compiled(error_model="numpy")
def _parse(text: np.ndarray, mark: int, point: int, columns: np.ndarray) -> int:  # pragma: no cover
    n_cells = digits = n_digits = 0
    whole, sign = -1, 1.0  # `whole` counts the digits before the point, once that is seen
    for i in range(len(text) + 1):
        byte = text[i] if i < len(text) else NEWLINE
        if ZERO <= byte <= ZERO + 9:
            digits = 10 * digits + (byte - ZERO)
            n_digits += 1
        elif byte == point and whole < 0:
            whole = n_digits
        elif byte == (NEWLINE if n_cells & 1 else mark) and 0 < n_digits <= MAX_DIGITS:
            scale = POWERS[n_digits - whole] if whole >= 0 else 1.0
            columns[n_cells & 1, n_cells >> 1] = sign * digits / scale
            n_cells += 1
            digits, n_digits, whole, sign = 0, 0, -1, 1.0
        elif byte == MINUS and n_digits == 0 and whole < 0 and sign > 0:
            sign = -1.0
        elif byte != RETURN or (i + 1 < len(text) and text[i + 1] != NEWLINE):
            return 0
    return n_cells >> 1
