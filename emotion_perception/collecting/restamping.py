"""Keep the stamps of bodies and faces rising and in step, though a sensor's clock jumps."""

from __future__ import annotations

import dataclasses

from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.names import Modality
from emotion_perception.points.presence import MAX_GAP_NS
from emotion_perception.points.stamps import jumped_back

_SPLICE_NS = NS_PER_S // 30
"""Between the last frame before a jump and the first after it."""

_SKEW_NS = NS_PER_S // 2
"""How far one stream may run ahead of the other without having jumped."""


class ForwardStamps:
    """Splices a stream whose clock loops or steps, so that it stays in step with the other."""

    def __init__(self) -> None:
        self.last_ns: dict[Modality, int] = {}
        self.leaps = 0
        """How often a stream leapt ahead. Frames may have been lost there."""
        self._offsets_ns: dict[Modality, int] = {}
        self._former_offset_ns = 0
        self._others_ns: dict[Modality, int] = {}
        """For each stream, how far the other has gone on since its last frame."""
        self._ended: set[Modality] = set()

    def restamp(self, frame: Frame) -> Frame | None:
        """Return the frame to keep. None for an end of stream, a repeat or a small step back."""
        modality = frame.modality
        if frame.end_of_stream:
            self._ended.add(modality)
            return None
        offset_ns = self._offsets_ns.get(modality, next(iter(self._offsets_ns.values()), 0))
        stamp_ns = frame.stamp_ns + offset_ns
        last_ns = self.last_ns.get(modality, stamp_ns - 1)
        # A stream that was silent may come back as far on as the other one has gone.
        latest_ns = last_ns + max(self._others_ns.get(modality, 0) + _SKEW_NS, MAX_GAP_NS)
        leapt = stamp_ns > latest_ns and len(self.last_ns) > 1
        restarted = stamp_ns <= last_ns and modality in self._ended
        if leapt or restarted or jumped_back(last_ns, stamp_ns):
            self.leaps += leapt
            stamp_ns = self._spliced(frame.stamp_ns, last_ns, latest_ns)
            self._former_offset_ns = offset_ns
        elif stamp_ns <= last_ns:
            return None
        self._ended.discard(modality)
        self._offsets_ns[modality], self.last_ns[modality] = stamp_ns - frame.stamp_ns, stamp_ns
        self._others_ns = {
            other: 0 if other == modality else self._others_ns.get(other, 0) + stamp_ns - last_ns
            for other in self.last_ns
        }
        return dataclasses.replace(frame, stamp_ns=stamp_ns, sequence=0)

    def _spliced(self, own_ns: int, last_ns: int, latest_ns: int) -> int:
        """The other stream may have made the same jump, or one wrong stamp may be over."""
        for offset_ns in (*self._offsets_ns.values(), self._former_offset_ns):
            if last_ns < own_ns + offset_ns <= latest_ns:
                return own_ns + offset_ns
        return max(ns for ns in self.last_ns.values() if ns < last_ns + _SKEW_NS) + _SPLICE_NS
