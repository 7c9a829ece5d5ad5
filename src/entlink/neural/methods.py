"""The neural methods. Each imports its libraries when it first runs."""

from collections.abc import Callable
from importlib import import_module

import numpy as np

from entlink.errors import require_extra
from entlink.linking.batch import Batch, Method


def _lazy(module: str, name: str) -> Callable[[Batch], np.ndarray]:
    def rank(batch: Batch) -> np.ndarray:
        require_extra("neural", "transformers", f"The method {name}")
        return getattr(import_module(f"entlink.neural.{module}"), name)(batch)

    return rank


ACCURATE = Method(_lazy("accurate", "accurate"), threshold=0.4)
BLINK = Method(_lazy("dense", "blink"), threshold=0.2)
STATIC = Method(_lazy("dense", "static"), threshold=0.3)
