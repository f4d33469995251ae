"""What a live sensor shows now: the time, who is in view, and which of them is acting."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from emotion_perception.collecting.restamping import ForwardStamps
from emotion_perception.points.frames import NS_PER_S, Frame, Points, TrackedPoints
from emotion_perception.points.names import Modality
from emotion_perception.points.naming import named_points, shows_someone
from emotion_perception.points.presence import MAX_GAP_NS

_GRACE_NS = NS_PER_S // 2
"""Someone whom the tracker misses for less than this is still in view."""

SAME_CLOCK_NS = 10 * NS_PER_S
"""A topic that is this close to the other one is early or late. Beyond, it has its own clock."""


class TimedFrame(NamedTuple):
    """A frame, with who is seen in it and its place on the view's clock."""

    frame: Frame
    seen: tuple[str, ...]
    at_ns: int
    """On the clock of `LiveView.now_ns`, which is later if this frame was held up."""
    lasts_ns: int
    """Since the frame before it, or 0 after a gap."""


class LiveView:
    """Follows the frames of bodies and faces, on one clock that starts at 0."""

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
        """The modalities of which a frame has come."""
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

    def remember_actor(self, actor: str) -> None:
        """Remember whom a take was of, and who else was there."""
        self._actor = actor
        self._bystanders = (self._bystanders | set(self.in_view)) - {actor}

    def clear(self) -> None:
        """Forget who is in view, as when the sensor falls silent."""
        self._seen.clear()

    def push(self, received: Frame) -> TimedFrame | None:
        """Take the next frame. None if it is not one to keep."""
        last_ns = self._stamps.last_ns.get(received.modality)
        if (frame := self._stamps.restamp(received)) is None:
            return None
        at_ns = frame.stamp_ns - self._origin_ns(frame)
        self.now_ns = max(self.now_ns, at_ns)
        self._seen = {k: v for k, v in self._seen.items() if self.now_ns - v[0] < _GRACE_NS}
        seen = []
        for person in frame.people:
            if shows_someone(named := named_points(person)):
                self._seen[frame.modality, person.id] = self.now_ns, _distance(person, named)
                seen.append(person.id)
        step_ns = 0 if last_ns is None else frame.stamp_ns - last_ns
        return TimedFrame(frame, tuple(seen), at_ns, step_ns if step_ns <= MAX_GAP_NS else 0)

    def _origin_ns(self, frame: Frame) -> int:
        if frame.modality not in self._origins_ns:
            own_ns = frame.stamp_ns - self.now_ns
            shared = (ns for ns in self._origins_ns.values() if abs(ns - own_ns) < SAME_CLOCK_NS)
            self._origins_ns[frame.modality] = next(shared, own_ns)
        return self._origins_ns[frame.modality]


def _distance(person: TrackedPoints, named: Points) -> float:
    """A key that sorts the nearest first. In an image, that is the tallest."""
    points = named[np.isfinite(named).all(axis=1)]
    if person.space == "relative" or not len(points):
        return math.inf
    if person.space == "image":
        return -float(np.ptp(points[:, 1]))
    return float(np.linalg.norm(points.mean(axis=0)))
