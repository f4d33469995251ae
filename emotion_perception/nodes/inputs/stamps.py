"""Stamps for a sensor that gives none, or whose clock is stuck."""

from __future__ import annotations

from collections.abc import Callable

_MAX_REPEATS = 2
"""Up to this many equal stamps are repeated frames. More mean that the clock is stuck."""


class StampFiller:
    """Replaces zero and stuck stamps, so that they advance with the time of receipt."""

    def __init__(self, warn: Callable[[], None]) -> None:
        """`warn` is called at the first stamp that is replaced."""
        self._warn: Callable[[], None] | None = warn
        self._good_ns = 0
        self._good_received_ns = 0
        self._repeats = 0

    def fill(self, stamp_ns: int, received_ns: int) -> int:
        """Return the stamp to use."""
        if stamp_ns and stamp_ns != self._good_ns:
            self._good_ns, self._good_received_ns, self._repeats = stamp_ns, received_ns, 0
            return stamp_ns
        self._repeats += 1
        if stamp_ns and self._repeats <= _MAX_REPEATS:
            return stamp_ns
        if self._warn:
            self._warn()
            self._warn = None
        # Counting on from the last good stamp stays on the sensor's clock: a jump would reset.
        return self._good_ns + received_ns - self._good_received_ns
