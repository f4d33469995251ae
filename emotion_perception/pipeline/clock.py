"""The classifier's time, which it takes from the stamps of its streams."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from emotion_perception.points.frames import NS_PER_S
from emotion_perception.points.merging import Stamped
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.presence import MAX_GAP_NS
from emotion_perception.points.stamps import ROUNDING_NS, StampWatch, Step


@dataclass(slots=True)
class _Heard:
    offset_ns: int = 0
    """What puts the stream's stamps on the common clock."""
    last_ns: int = 0
    tick: int = 0


class StreamClock:
    """Never runs backwards, even if one stream lags far behind, or has a clock of its own."""

    def __init__(self) -> None:
        self.now_ns = 0
        self.stamp_ns = 0
        """The latest message's own stamp."""
        self._origin_ns = 0
        self._least_offset_ns = 0
        self._done_tick: int | None = None
        # The followers have already warned of bad stamps.
        self._stamps = {name: StampWatch(name, quiet=True) for name in MODALITIES}
        self._heard: dict[Modality, _Heard] = {}

    @property
    def dropped(self) -> int:
        """How many messages had a stamp that repeated or stepped back."""
        return sum(stamps.dropped for stamps in self._stamps.values())

    def check(self, message: Stamped) -> Step:
        """Say what to do with a message, before `advance` takes it."""
        return self._stamps[message.modality].check(message.stamp_ns)

    def advance(self, message: Stamped, rate_hz: float) -> bool:
        """Move to this message. Return True once in each period, when every stream has reported."""
        modality, stamp_ns = message.modality, message.stamp_ns
        if not self._heard:
            self._origin_ns = self.now_ns = stamp_ns
            self._done_tick = None
        self.stamp_ns = self._stamps[modality].last_ns = stamp_ns
        own = self._heard.setdefault(modality, _Heard())
        self.now_ns = own.last_ns = max(self.now_ns, stamp_ns + own.offset_ns)
        if self.now_ns - (stamp_ns + own.offset_ns) > MAX_GAP_NS:
            own.offset_ns = self.now_ns - stamp_ns
        self._least_offset_ns = min(heard.offset_ns for heard in self._heard.values())
        period_ns = round(NS_PER_S / rate_hz)
        own.tick = tick = (self.now_ns - self._origin_ns + ROUNDING_NS) // period_ns
        if tick == self._done_tick or self._awaits_later_stream(modality, period_ns):
            return False
        self._done_tick = tick
        return True

    def stamp_of(self, time_ns: int) -> int:
        """A value of `now_ns`, as a stamp of the stream that is furthest ahead."""
        return max(time_ns - self._least_offset_ns, 0)

    def stop(self, modalities: Iterable[Modality]) -> None:
        """Forget these streams. Once all are forgotten, time starts afresh."""
        for modality in modalities:
            self._stamps[modality].last_ns = None
            self._heard.pop(modality, None)

    def _awaits_later_stream(self, modality: Modality, period_ns: int) -> bool:
        """Messages with equal stamps come in the order of `MODALITIES`. The last ends the tick."""
        later = [self._heard.get(name) for name in MODALITIES[MODALITIES.index(modality) + 1 :]]
        return any(
            other.tick != self._heard[modality].tick and self.now_ns - other.last_ns <= period_ns
            for other in later
            if other
        )
