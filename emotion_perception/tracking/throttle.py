"""Which images are tracked: an even selection, and fewer while a live node cannot keep up."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.points.stamps import jumped_back

_LEVELS = ((1, MAX_PEOPLE), (1, 3), (1, 1), (1.5, 1), (2, 1), (3, 1), (5, 1))
"""By rising load: what the rate is divided by, and how many of the nearest bodies get all of it."""

_EARLY = 0.2
"""An image that comes this share of a period before it is due is taken, since stamps jitter."""

_WINDOW_NS = NS_PER_S
_MIN_ACHIEVED = 0.85
"""Of the images that were due in a window. With fewer, the node is overloaded."""
_MAX_IDLE_LOAD = 0.5
"""The next lower level costs at most 1.7 times as much, and so fits."""


@dataclass
class _LoadWindow:
    offered: int = 0
    taken: int = 0
    span_ns: int = 0
    busy_s: float = 0.0


class Throttle:
    """Thins one camera's images to a rate."""

    def __init__(self, rate_hz: float) -> None:
        self.skipped_ns: deque[int] = deque(maxlen=1024)
        """The latest stamps that were refused."""
        self._full_rate_hz, self._level = rate_hz, 0
        self._window, self._lost = _LoadWindow(), 0
        self.restart()

    @property
    def rate_hz(self) -> float:
        """The rate at the present load."""
        return self._full_rate_hz / _LEVELS[self._level][0]

    @property
    def nearest(self) -> int:
        """How many of the nearest bodies are fitted at that rate."""
        return _LEVELS[self._level][1]

    def restart(self) -> None:
        """Take the next image, whatever its stamp."""
        self._offered_ns: int | None = None
        self._taken_ns = self._due_ns = 0

    def wants(self, stamp_ns: int) -> bool:
        """Take the stamp of each image in turn. Say whether that image is to be tracked."""
        if self._offered_ns is None or jumped_back(self._offered_ns, stamp_ns):
            self._offered_ns = self._due_ns = stamp_ns
        elif stamp_ns <= self._offered_ns:
            return stamp_ns <= self._taken_ns  # For the tracker to count as stale.
        self._window.offered += 1
        self._window.span_ns += stamp_ns - self._offered_ns
        self._offered_ns, period_ns = stamp_ns, NS_PER_S / self.rate_hz
        # The difference first: a float cannot hold today's date in nanoseconds.
        if self._due_ns - stamp_ns > _EARLY * period_ns:
            self.skipped_ns.append(stamp_ns)
            return False
        self._window.taken += 1
        self._taken_ns = stamp_ns
        self._due_ns = max(self._due_ns, stamp_ns - round(period_ns / 2)) + round(period_ns)
        return True

    def add_work(self, seconds: float) -> None:
        """Count the time that an image took."""
        self._window.busy_s += seconds

    def adapt(self, lost: int) -> None:
        """Suit the level to the load. `lost` counts all images that the node had no time to offer.

        Only live nodes call this, so a recording gives the same points on any machine.
        """
        window, span_s = self._window, self._window.span_ns / NS_PER_S
        if window.span_ns < _WINDOW_NS:
            return
        due = min(self.rate_hz * span_s, window.offered + lost - self._lost)
        if lost > self._lost and window.taken < _MIN_ACHIEVED * due:
            self._level = min(self._level + 1, len(_LEVELS) - 1)
        elif window.busy_s < _MAX_IDLE_LOAD * span_s:
            self._level = max(self._level - 1, 0)
        self._window, self._lost = _LoadWindow(), lost
