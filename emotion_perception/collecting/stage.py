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
from emotion_perception.points.stamps import RESET_NS

_SPLICE_NS = NS_PER_S // 30
"""Between the last frame of one pass and the first of the next."""

_BLINK_NS = NS_PER_S // 2
"""Someone whom the tracker misses for less than this is still in view."""

_SAME_CLOCK_NS = 10 * NS_PER_S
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
    """Splices the passes of a looping sensor, so that a take has one timeline."""

    def __init__(self) -> None:
        self.last_ns: dict[Modality, int] = {}
        self._offsets_ns: dict[Modality, int] = {}
        self._newest_offset_ns = 0
        self._ended: set[Modality] = set()

    def restamp(self, frame: Frame) -> Frame | None:
        """Return the frame to keep. None for an end of stream, a repeat or a small step back."""
        modality = frame.modality
        if frame.end_of_stream:
            self._ended.add(modality)
            return None
        stamp_ns = frame.stamp_ns + self._offsets_ns.setdefault(modality, self._newest_offset_ns)
        if stamp_ns <= (last_ns := self.last_ns.get(modality, -1)):
            if last_ns - stamp_ns < RESET_NS and modality not in self._ended:
                return None
            # The stream that starts again first sets the offset, so that both stay in step.
            if frame.stamp_ns + self._newest_offset_ns <= last_ns:
                self._newest_offset_ns = max(self.last_ns.values()) + _SPLICE_NS - frame.stamp_ns
            self._offsets_ns[modality] = self._newest_offset_ns
            stamp_ns = frame.stamp_ns + self._newest_offset_ns
        self._ended.discard(modality)
        self.last_ns[modality] = stamp_ns
        return dataclasses.replace(frame, stamp_ns=stamp_ns, sequence=0)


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
            shared = (ns for ns in self._origins_ns.values() if abs(ns - own_ns) < _SAME_CLOCK_NS)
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
