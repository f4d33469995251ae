"""How numba compiles every kernel."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba.extending import register_jitable

from emotion_perception.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

Unsigned = cast(type[int], np.uint32)
"""numba checks signed indices for wraparound, which slows an inner loop."""

_CACHE = KernelCache()


def kernel(function: F) -> F:
    """Compile a function that may meet NaN. Dividing by zero gives NaN or inf, as in NumPy."""
    return cast(F, _CACHE.njit(function, nogil=True, error_model="numpy"))


def helper(function: F) -> F:
    """Like `kernel`, for a small function that only kernels call. It compiles much faster."""
    return register_jitable(error_model="numpy")(function)


def finite_kernel(function: F) -> F:
    """Compile a function that only sees finite numbers, so that its sums and minima vectorise."""
    return cast(F, _CACHE.njit(function, nogil=True, error_model="numpy", fastmath=True))
