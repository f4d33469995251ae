"""What a live sensor shows now: the time, who is in view, and which of them is acting."""

from __future__ import annotations

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from emotion_perception.points.frames import NS_PER_S, Frame, Points, TrackedPoints
from emotion_perception.points.names import Modality
from emotion_perception.points.naming import named_points, shows_someone
from emotion_perception.points.presence import MAX_GAP_NS
from emotion_perception.points.stamps import jumped_back

_SPLICE_NS = NS_PER_S // 30
"""Between the last frame of one pass and the first of the next."""

_BLINK_NS = NS_PER_S // 2
"""Someone whom the tracker misses for less than this is still in view."""

SAME_CLOCK_NS = 10 * NS_PER_S
"""A topic that is this close to the other one is early or late. Beyond, it has its own clock."""


class Shot(NamedTuple):
    """A frame, and what it adds to a take."""

    frame: Frame
    seen: tuple[str, ...]
    at_ns: int
    """On the clock of `Stage.now_ns`, which is later if this frame was held up."""
    lasts_ns: int
    """Since the frame before it, or 0 after a gap."""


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
        latest_ns = last_ns + max(self._others_ns.get(modality, 0) + _BLINK_NS, MAX_GAP_NS)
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
        return max(ns for ns in self.last_ns.values() if ns < last_ns + _BLINK_NS) + _SPLICE_NS


class Stage:
    """Follows the frames of both modalities."""

    def __init__(self, person_id: str = "") -> None:
        """With a `person_id`, nobody else is ever taken for the actor."""
        self.now_ns = 0
        """The sensor's time since its first frame."""
        self._asked = self._actor = person_id
        self._bystanders: set[str] = set()
        self._stamps = ForwardStamps()
        self._origins_ns: dict[Modality, int] = {}
        self._seen: dict[tuple[Modality, str], tuple[int, float]] = {}
        """When each was last seen, and how far away."""

    @property
    def modalities(self) -> list[Modality]:
        """Those that have been heard."""
        return list(self._origins_ns)

    @property
    def leaps(self) -> int:
        """How often a stream's clock has leapt ahead."""
        return self._stamps.leaps

    @property
    def in_view(self) -> list[str]:
        """Everyone's id, the nearest first. Bodies are not compared with faces."""
        order = sorted(self._seen, key=lambda key: (key[0], self._seen[key][1]))
        return list(dict.fromkeys(person_id for _, person_id in order))

    @property
    def actor(self) -> str | None:
        """Whoever gave the last take, or else the nearest who did not stand by during one."""
        in_view = self.in_view
        if self._actor and self._actor in in_view:
            return self._actor
        return next((x for x in in_view if not self._asked and x not in self._bystanders), None)

    def settle(self, actor: str) -> None:
        """Remember whom a take was of, and who else was there."""
        self._actor = actor
        self._bystanders = (self._bystanders | set(self.in_view)) - {actor}

    def clear(self) -> None:
        """Nobody is in view of a silent sensor."""
        self._seen.clear()

    def push(self, received: Frame) -> Shot | None:
        """Take the next frame. None if it is not one to keep."""
        last_ns = self._stamps.last_ns.get(received.modality)
        if (frame := self._stamps.restamp(received)) is None:
            return None
        at_ns = frame.stamp_ns - self._origin_ns(frame)
        self.now_ns = max(self.now_ns, at_ns)
        self._seen = {k: v for k, v in self._seen.items() if self.now_ns - v[0] < _BLINK_NS}
        seen = []
        for person in frame.people:
            if shows_someone(named := named_points(person)):
                self._seen[frame.modality, person.id] = self.now_ns, _distance(person, named)
                seen.append(person.id)
        step_ns = 0 if last_ns is None else frame.stamp_ns - last_ns
        return Shot(frame, tuple(seen), at_ns, step_ns if step_ns <= MAX_GAP_NS else 0)

    def _origin_ns(self, frame: Frame) -> int:
        if frame.modality not in self._origins_ns:
            own_ns = frame.stamp_ns - self.now_ns
            shared = (ns for ns in self._origins_ns.values() if abs(ns - own_ns) < SAME_CLOCK_NS)
            self._origins_ns[frame.modality] = next(shared, own_ns)
        return self._origins_ns[frame.modality]


def _distance(person: TrackedPoints, named: Points) -> float:
    """Only its order counts. In an image the largest is the nearest, and a mere shape has none."""
    points = named[np.isfinite(named).all(axis=1)]
    if person.space == "relative" or not len(points):
        return math.inf
    if person.space == "image":
        return -float(np.ptp(points[:, 1]))
    return float(np.linalg.norm(points.mean(axis=0)))
