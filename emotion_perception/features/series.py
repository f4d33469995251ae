"""The type in which features travel."""

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.float32]
"""Most often (frames, channels), or (rows, features)."""
