"""The classifier's time, which it takes from the stamps of two streams."""

from __future__ import annotations

from collections.abc import Iterable

from emotion_perception.pipeline.results import Segments
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.stamps import StampWatch, Step
from emotion_perception.points.tracks import LOST_NS

# A frame that comes this little before a tick counts as on it, since stamps are rounded.
_EARLY_NS = 1_000_000


class Clock:
    """Never runs backwards, even if one stream lags far behind, or has a clock of its own."""

    def __init__(self) -> None:
        self.stamp_ns = 0
        """The latest message's own stamp."""
        self.frame_id = ""
        self.now_ns = 0
        self.tick = 0
        """Counts steps of the publishing period, from the first stamp."""
        self.period_ns = NS_PER_S
        self._origin_ns = 0
        # The segmenter has already spoken up about the bodies' stamps.
        self._stamps = {name: StampWatch(name, quiet=name == "body") for name in MODALITIES}
        self._offsets_ns: dict[Modality, int] = {}
        self._ticks: dict[Modality, int] = {}

    @property
    def dropped(self) -> int:
        return sum(stamps.dropped for stamps in self._stamps.values())

    def judge(self, message: Segments | Frame) -> Step:
        """Say what to do with a message, before `advance` takes it."""
        return self._stamps[message.modality].judge(message.stamp_ns)

    def advance(self, message: Segments | Frame, rate_hz: float) -> bool:
        """Move to this message. Returns whether it is its stream's first in a new tick."""
        modality, stamp_ns = message.modality, message.stamp_ns
        if not self._ticks:
            self._origin_ns = self.now_ns = stamp_ns
        self.stamp_ns = self._stamps[modality].last_ns = stamp_ns
        self.frame_id = message.frame_id
        time_ns = stamp_ns + self._offsets_ns.get(modality, 0)
        if time_ns > self.now_ns:
            self.now_ns = time_ns
        elif self.now_ns - time_ns > LOST_NS:
            self._offsets_ns[modality] = self.now_ns - stamp_ns
        self.period_ns = round(NS_PER_S / rate_hz)
        self.tick = (self.now_ns - self._origin_ns + _EARLY_NS) // self.period_ns
        ticked = self._ticks.get(modality) != self.tick
        self._ticks[modality] = self.tick
        return ticked

    def stop(self, modalities: Iterable[Modality]) -> None:
        """Forget these streams. Once all are forgotten, time starts afresh."""
        for modality in modalities:
            self._stamps[modality].last_ns = None
            self._offsets_ns.pop(modality, None)
            self._ticks.pop(modality, None)
