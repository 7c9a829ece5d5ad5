"""How a run of tokens is written, apart from its words."""

import numpy as np

from entlink.kernels import kernel
from entlink.text.alphabet import HYPHEN, SPACE
from entlink.text.tokens import CAPITAL, LOWER, MIXED, UPPER

ALL_LOWER, FIRST_CAPITAL, CAPITALISED, ALL_UPPER = range(4)


@kernel
def has_capital(shape: int) -> bool:
    return CAPITAL <= shape <= MIXED


@kernel
def model_number(chars: np.ndarray, rows: np.ndarray, first: int) -> int:
    """A 15-bit hash of a token such as 2000 or X5 that comes next, after any capitalised words; or -1."""
    for token in range(first, min(first + 4, len(rows))):
        row = rows[token]
        if row.gap != SPACE and row.gap != HYPHEN:
            break
        if 48 <= chars[row.start] <= 57 or 48 <= chars[row.end - 1] <= 57:
            return np.int64(row.hash & np.uint64(0x7FFF))  # type: ignore[return-value]
        if not has_capital(row.shape):
            break
    return -1


@kernel
def casing(rows: np.ndarray, first: int, end: int) -> int:
    """ALL_LOWER, FIRST_CAPITAL (Red panda), CAPITALISED (Bank of Italy, or a script without case) or ALL_UPPER."""
    lowers = uppers = capitals = 0
    for token in range(first, end):
        shape = rows[token].shape
        lowers += shape == LOWER
        uppers += shape == UPPER
        capitals += has_capital(shape)
    if capitals == 0:
        return ALL_LOWER if lowers else CAPITALISED
    if uppers == capitals and lowers == 0:
        return ALL_UPPER
    return FIRST_CAPITAL if capitals == 1 and lowers and rows[first].shape == CAPITAL else CAPITALISED
