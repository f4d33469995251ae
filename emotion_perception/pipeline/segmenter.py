"""The first stage: follow each body, and cut its sudden movements out."""

from __future__ import annotations

from dataclasses import dataclass, field

from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.pipeline.movements import MovementFinder, SegmenterSettings, Window
from emotion_perception.pipeline.results import NOWHERE, Position, Segment, Segments
from emotion_perception.pipeline.sighting import sight
from emotion_perception.points.demo import ACT_S, demo_frames
from emotion_perception.points.frames import Frame, TrackedPoints
from emotion_perception.points.stamps import StampWatch, Step
from emotion_perception.points.tracks import LOST_NS, Track

__all__ = ["Segmenter", "SegmenterSettings"]


@dataclass(slots=True)
class _Body:
    track: Track
    movements: MovementFinder = field(default_factory=MovementFinder)
    head: Position = NOWHERE


class Segmenter:
    """Answers each frame of bodies with who is there, and the windows that are due."""

    def __init__(self, settings: SegmenterSettings | None = None) -> None:
        self.settings = settings or SegmenterSettings()
        self._stamps = StampWatch("body")
        self._bodies: dict[str, _Body] = {}

    @property
    def dropped(self) -> int:
        """How many frames had a stamp that repeated or stepped back."""
        return self._stamps.dropped

    def warm_up(self) -> None:
        """Compile the kernels now, so that the first frame does not wait for them."""
        rehearsal = Segmenter()
        for frame in demo_frames(seconds=ACT_S):
            if frame.modality == "body":
                rehearsal.step(frame)

    def step(self, frame: Frame) -> Segments:
        """Take the next frame of bodies."""
        due: list[Segment] = []
        if frame.end_of_stream:
            self._stamps.last_ns = None
            self._release(list(self._bodies), due)
        elif (step := self._stamps.judge(frame.stamp_ns)) is not Step.STALE:
            if step is Step.RESTART:
                self._release(list(self._bodies), due)
            for person in frame.people:
                self._follow(frame.stamp_ns, person, due)
            self._release(self._lost(frame.stamp_ns), due)
        heads = {person_id: body.head for person_id, body in self._bodies.items()}
        return Segments(
            frame.stamp_ns, heads, due, frame.frame_id, frame.end_of_stream, frame.sequence
        )

    def _follow(self, stamp_ns: int, person: TrackedPoints, due: list[Segment]) -> None:
        sighting = sight(person)
        if sighting is None:
            return
        body = self._bodies.get(person.id)
        if body and not body.track.continues(stamp_ns, person):
            self._release([person.id], due)
            body = None
        if body is None:
            if len(self._bodies) >= MAX_PEOPLE:
                self._release([min(self._bodies, key=lambda i: self._bodies[i].track.seen_ns)], due)
            body = self._bodies[person.id] = _Body(Track(stamp_ns, person))
        named, body.head = sighting
        samples = body.track.push(stamp_ns, named)
        for index in range(len(samples)):
            if window := body.movements.push(samples[index], body.track.jitter, self.settings):
                due.append(_segment(person.id, body.track, window))

    def _lost(self, stamp_ns: int) -> list[str]:
        return [i for i, body in self._bodies.items() if stamp_ns - body.track.seen_ns > LOST_NS]

    def _release(self, person_ids: list[str], due: list[Segment]) -> None:
        for person_id in person_ids:
            body = self._bodies.pop(person_id)
            if window := body.movements.close(self.settings):
                due.append(_segment(person_id, body.track, window))


def _segment(person_id: str, track: Track, window: Window) -> Segment:
    start_ns, end_ns = track.stamp_ns(window.first), track.stamp_ns(window.last)
    return Segment(person_id, start_ns, end_ns, window.final, track.space, window.positions)
