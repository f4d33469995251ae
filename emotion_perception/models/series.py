"""The type in which features travel."""

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.float32]
"""Most often (frames, channels), or (rows, features)."""


def squared_norms(rows: Series) -> NDArray[np.float64]:
    """From (rows, features) to (rows,)."""
    return np.asarray(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
