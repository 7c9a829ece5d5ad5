"""Keys for ids. Unlike names, ids are compared exactly."""

import numpy as np

from entlink.kernels import kernel
from entlink.text.phrases import EMPTY, chain
from entlink.text.tokens import SEED, extend


@kernel
def _hash(data: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        value = SEED
        for at in range(offsets[row], offsets[row + 1]):
            value = extend(value, np.int64(data[at]))
        out[row] = chain(EMPTY, value)


def id_keys(data: memoryview | bytes, offsets: np.ndarray) -> np.ndarray:
    """A 64-bit key for each string of a UTF-8 column."""
    keys = np.empty(len(offsets) - 1, np.uint64)
    _hash(np.frombuffer(memoryview(data).toreadonly(), np.uint8), offsets.astype(np.int64), keys)
    return keys


def id_key(id: str) -> np.ndarray:
    """One id's key, as an array of one."""
    data = id.encode("utf-8", "surrogatepass")
    return id_keys(data, np.array([0, len(data)]))
