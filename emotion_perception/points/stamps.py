"""The one rule for stamps that do not move forward."""

from __future__ import annotations

import logging
from enum import Enum

from emotion_perception.points.frames import NS_PER_S

logger = logging.getLogger(__name__)

RESET_NS = NS_PER_S

ROUNDING_NS = 1_000_000
"""Stamps are rounded, so one that comes this little before a due time counts as on it."""


def jumped_back(last_ns: int, stamp_ns: int) -> bool:
    """Whether time has started again, as when a bag loops. A smaller step back is disorder."""
    return last_ns - stamp_ns >= RESET_NS


class Step(Enum):
    """What to do with a frame, given its stamp."""

    FORWARD = "use the frame"
    STALE = "drop the frame"
    RESTART = "forget everything, then use the frame"


class StampWatch:
    """Follows the stamps of one stream."""

    def __init__(self, stream: str, *, quiet: bool = False) -> None:
        self.dropped = 0
        self.last_ns: int | None = None
        self._stream, self._quiet = stream, quiet

    def check(self, stamp_ns: int) -> Step:
        """Take the next stamp, and say what to do with its frame."""
        last_ns = self.last_ns
        if last_ns is None or stamp_ns > last_ns:
            self.last_ns = stamp_ns
            return Step.FORWARD
        if jumped_back(last_ns, stamp_ns):
            self.last_ns = stamp_ns
            return Step.RESTART
        if not self.dropped and not self._quiet:
            logger.warning("%s stamps repeat or step back: such frames are dropped", self._stream)
        self.dropped += 1
        return Step.STALE
