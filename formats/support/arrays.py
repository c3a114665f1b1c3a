"""The array types of the scene model. Shapes are given where they are used."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Buffer: TypeAlias = bytes | memoryview

_LARGEST_HALF = float(np.finfo(np.float16).max)


def halves(values: Floats) -> Floats:
    """Convert to float16, clamping what would overflow."""
    return values.clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16)
