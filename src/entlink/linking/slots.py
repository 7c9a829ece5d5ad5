"""A scratch hash table for kernels: an array of keys, with values in arrays beside it."""

import numpy as np

from entlink.kernels import kernel
from entlink.text.phrases import bucket


def new_slots(entries: int) -> np.ndarray:
    """Room for that many keys. The key 0 marks a free slot."""
    return np.zeros(2 * entries + 8, np.uint64)


@kernel
def slot_of(keys: np.ndarray, key: np.uint64) -> int:
    """Where a well-mixed key is, or the free slot where it would go."""
    slot = bucket(key, len(keys))
    while keys[slot] and keys[slot] != key:
        slot = slot + 1 if slot + 1 < len(keys) else 0
    return slot
