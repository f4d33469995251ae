"""The first stage: follow everyone in one stream, clean their points, and level their bodies."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.pipeline.levelling import Leveller
from emotion_perception.pipeline.results import NO_BOX, NOWHERE, Presence
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import Frame, Points, TrackedPoints
from emotion_perception.points.names import FACE_POINTS, JOINT, Modality
from emotion_perception.points.naming import named_points, shows_someone
from emotion_perception.points.presence import MAX_GAP_NS
from emotion_perception.points.stamps import StampWatch, Step
from emotion_perception.points.tracks import Track

_HEAD = {"body": JOINT["head"], "face": FACE_POINTS.index("nose_top")}


class TrackUpdate(NamedTuple):
    """What one frame adds to a track."""

    track: Track
    samples: Clip
    """The samples that the frame completes. Often none. A body's are in a level camera's axes."""


@dataclass(slots=True, eq=False)
class Observations:
    """The follower's answer to one frame."""

    modality: Modality
    stamp_ns: int
    frame_id: str
    end_of_stream: bool
    sequence: int
    step: Step = Step.FORWARD
    people: dict[str, Presence] = field(default_factory=dict)
    """Everyone in the frame, by id."""
    updates: list[TrackUpdate] = field(default_factory=list)
    ended: list[Track] = field(default_factory=list)
    """The tracks that ended before this frame."""


class Follower:
    """Turns the frames of one modality into each person's clean, evenly spaced samples."""

    def __init__(self, modality: Modality) -> None:
        self.stamps = StampWatch(modality)
        self.fixed_up: Points | None = None
        """The direction against gravity for frames that have no `up`. None to estimate it."""
        self._tracks: dict[str, Track] = {}
        self._leveller = Leveller()

    def step(self, frame: Frame) -> Observations:
        """Take the next frame."""
        stamp_ns = frame.stamp_ns
        found = Observations(
            frame.modality, stamp_ns, frame.frame_id, frame.end_of_stream, frame.sequence
        )
        if frame.end_of_stream:
            self.stamps.last_ns = None
        else:
            found.step = self.stamps.check(stamp_ns)
        if found.step is Step.STALE:
            return found
        shown = [(person, named_points(person)) for person in frame.people]
        shown = [pair for pair in shown if shows_someone(pair[1]) and not frame.end_of_stream]
        over = frame.end_of_stream or found.step is Step.RESTART
        ending = list(self._tracks) if over else self._broken(stamp_ns, [p for p, _ in shown])
        found.ended = [self._tracks.pop(person_id) for person_id in ending]
        if over:
            self._leveller = Leveller()
        self._leveller.advance(stamp_ns, frame.up, self.fixed_up)
        for person, named in shown:
            if person.id not in self._tracks:
                self._tracks[person.id] = Track(stamp_ns, person)
            track = self._tracks[person.id]
            found.updates.append(TrackUpdate(track, self._samples(track, stamp_ns, named, person)))
            found.people[person.id] = _presence(person, named)
        return found

    def _samples(self, track: Track, stamp_ns: int, named: Points, person: TrackedPoints) -> Clip:
        if person.layout.modality != "body":
            return track.push(stamp_ns, named, person.embedding)
        samples = track.push(stamp_ns, self._leveller.by_gravity(named))
        return replace(samples, positions=self._leveller.by_estimate(samples.positions))

    def _broken(self, stamp_ns: int, people: list[TrackedPoints]) -> list[str]:
        """The ids whose tracks cannot go on, and the oldest of those past the limit of people."""
        tracks, ids = self._tracks, {person.id for person in people}
        broken = [
            p.id for p in people if p.id in tracks and not tracks[p.id].continues(stamp_ns, p)
        ]
        unseen = sorted(tracks.keys() - ids, key=lambda i: (tracks[i].seen_ns, i))
        surplus = len(unseen) + len(ids) - MAX_PEOPLE
        return broken + [
            person_id
            for place, person_id in enumerate(unseen)
            if place < surplus or stamp_ns - tracks[person_id].seen_ns > MAX_GAP_NS
        ]


def _presence(person: TrackedPoints, named: Points) -> Presence:
    head = named[_HEAD[person.layout.modality]] if person.space == "metric" else None
    return Presence(_tuple(head, NOWHERE), _tuple(person.head, NOWHERE), _tuple(person.box, NO_BOX))


def _tuple(values: Points | None, absent: Any) -> Any:
    return absent if values is None else tuple(values.tolist())
