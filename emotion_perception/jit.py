"""How numba compiles every kernel."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function that may meet NaN. Dividing by zero gives NaN or inf, as in NumPy."""
    return _compile(function, fastmath=False)


def finite_kernel(function: F) -> F:
    """Compile a function that only sees finite numbers, so that its sums and minima vectorise."""
    return _compile(function, fastmath=True)


def _compile(function: F, *, fastmath: bool) -> F:
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    # Where neither the install folder nor a home folder can be written, compile at each start.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return cast(F, compiled)
