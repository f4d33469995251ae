"""How numba compiles every kernel."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

Unsigned = cast(type[int], np.uint32)
"""numba looks out for signed indices that count from the end, which slows an inner loop."""

_TABLES = ("frames.py", "names.py")
"""Files without kernels, whose constants are compiled into them."""


def kernel(function: F) -> F:
    """Compile a function that may meet NaN. Dividing by zero gives NaN or inf, as in NumPy."""
    return _compile(function, fastmath=False)


def finite_kernel(function: F) -> F:
    """Compile a function that only sees finite numbers, so that its sums and minima vectorise."""
    return _compile(function, fastmath=True)


def _compile(function: F, *, fastmath: bool) -> F:
    compiled: Any = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    # Where neither the install folder nor a home folder can be written, compile at each start.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
        compiled._cache._cache_file = _CheckedCache(compiled._cache._cache_file)
    return cast(F, compiled)


def _checksum_of_kernels() -> int:
    files = sorted(Path(__file__).parent.rglob("*.py"))
    texts = ((file.name, file.read_bytes()) for file in files)
    return zlib.crc32(b"".join(t for name, t in texts if name in _TABLES or b".jit import" in t))


class _CheckedCache:
    """Stores each compiled kernel with what it was made from, and trusts it only for that.

    numba itself watches only a kernel's own file, though the kernels that it calls are compiled in:
    after an update, it would run stale code. And two nodes that start together can file different
    code under one name.
    """

    sources = _checksum_of_kernels()

    def __init__(self, files: Any) -> None:
        self._files = files
        self.flush = files.flush

    def save(self, key: Any, code: Any) -> None:
        self._files.save(key, (self.sources, key, code))

    def load(self, key: Any) -> Any:
        entry = self._files.load(key)
        return entry[2] if entry and entry[:2] == (self.sources, key) else None
