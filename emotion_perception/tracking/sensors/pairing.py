"""Give each colour image the depth image that is nearest by stamp, without a clock."""

from __future__ import annotations

from collections import deque
from typing import Generic, TypeVar

from emotion_perception.points.frames import NS_PER_S
from emotion_perception.points.stamps import jumped_back

T = TypeVar("T")

MAX_OFFSET_NS = NS_PER_S // 10
"""Depth that is further off than this shows another moment, and is not used."""

MAX_WAIT_NS = NS_PER_S // 2
"""Once colour is this far ahead of depth, it goes on alone until depth catches up."""

_SAME_CAPTURE_NS = NS_PER_S // 200
_MAX_HELD = 32


class Pairer(Generic[T]):
    """Every colour image comes out once and in order, as (stamp, colour, depth or None)."""

    def __init__(self, expect_depth: bool = True) -> None:
        self._expect_depth = expect_depth
        self._colours: deque[tuple[int, T]] = deque()
        self._depths: deque[tuple[int, T]] = deque(maxlen=_MAX_HELD)
        self._first_ns: int | None = None
        self._newest_ns = 0

    def add_colour(self, stamp_ns: int, colour: T) -> list[tuple[int, T, T | None]]:
        """Take a colour image. Return those whose wait is over."""
        earlier_pass = []
        if jumped_back(self._newest_ns, stamp_ns):
            early = [depth for depth in self._depths if not jumped_back(depth[0], stamp_ns)]
            earlier_pass = self.flush()
            self._depths.extend(early)
        if self._first_ns is None:
            self._first_ns = stamp_ns
        self._newest_ns = stamp_ns
        self._colours.append((stamp_ns, colour))
        return earlier_pass + self._release()

    def add_depth(self, stamp_ns: int, depth: T) -> list[tuple[int, T, T | None]]:
        """Take a depth image. Return the colour images whose wait is over."""
        earlier_pass = []
        if self._depths and jumped_back(self._depths[-1][0], stamp_ns):
            earlier_pass = self.flush()
        self._depths.append((stamp_ns, depth))
        return earlier_pass + self._release()

    def flush(self) -> list[tuple[int, T, T | None]]:
        """Return every colour image that still waits, and start afresh."""
        pairs = [self._pair() for _ in range(len(self._colours))]
        self._depths.clear()
        self._first_ns, self._newest_ns = None, 0
        return pairs

    def _release(self) -> list[tuple[int, T, T | None]]:
        pairs = []
        while self._colours and not self._waits(self._colours[0][0]):
            pairs.append(self._pair())
        return pairs

    def _waits(self, stamp_ns: int) -> bool:
        if len(self._colours) > _MAX_HELD:
            return False
        if not self._depths:
            return self._expect_depth and self._newest_ns - (self._first_ns or 0) < MAX_WAIT_NS
        depth_ns = self._depths[-1][0]
        return depth_ns < stamp_ns - _SAME_CAPTURE_NS and self._newest_ns - depth_ns < MAX_WAIT_NS

    def _pair(self) -> tuple[int, T, T | None]:
        stamp_ns, colour = self._colours.popleft()
        depths = self._depths
        while len(depths) > 1 and abs(depths[1][0] - stamp_ns) <= abs(depths[0][0] - stamp_ns):
            depths.popleft()
        near = depths and abs(depths[0][0] - stamp_ns) <= MAX_OFFSET_NS
        return stamp_ns, colour, depths[0][1] if near else None
