"""Follow everyone in one stream, from their first frame until they are lost."""

from __future__ import annotations

from dataclasses import dataclass

from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.pipeline.results import NOWHERE, Position
from emotion_perception.pipeline.sighting import sight
from emotion_perception.points.frames import Frame, Points, TrackedPoints
from emotion_perception.points.names import Modality
from emotion_perception.points.stamps import StampWatch, Step
from emotion_perception.points.tracks import LOST_NS, Track


@dataclass(slots=True, eq=False)
class Run:
    """One person, for as long as they are seen without a break."""

    person_id: str
    track: Track
    head: Position = NOWHERE


News = list[tuple[Run, Points | None]]
"""Runs with their new samples (samples, named points, 3), or with None as they end."""


class Follower:
    """Turns the frames of one modality into each person's clean, evenly spaced samples."""

    def __init__(self, modality: Modality, *, quiet: bool = False) -> None:
        self.runs: dict[str, Run] = {}
        self.stamps = StampWatch(modality, quiet=quiet)

    def step(self, frame: Frame) -> News:
        """Take the next frame."""
        if frame.end_of_stream:
            self.stamps.last_ns = None
            return self._end(list(self.runs))
        step = self.stamps.judge(frame.stamp_ns)
        if step is Step.STALE:
            return []
        news = self._end(list(self.runs)) if step is Step.RESTART else []
        for person in frame.people:
            self._follow(frame.stamp_ns, person, news)
        since_ns = frame.stamp_ns - LOST_NS
        if lost := [run.person_id for run in self.runs.values() if run.track.seen_ns < since_ns]:
            news += self._end(lost)
        return news

    def _follow(self, stamp_ns: int, person: TrackedPoints, news: News) -> None:
        if (sighting := sight(person)) is None:
            return
        run = self.runs.get(person.id)
        if run is None or not run.track.continues(stamp_ns, person):
            if run:
                news += self._end([person.id])
            elif len(self.runs) >= MAX_PEOPLE:
                news += self._end([min(self.runs, key=lambda i: self.runs[i].track.seen_ns)])
            run = self.runs[person.id] = Run(person.id, Track(stamp_ns, person))
        named, run.head = sighting
        news.append((run, run.track.push(stamp_ns, named)))

    def _end(self, person_ids: list[str]) -> News:
        return [(self.runs.pop(person_id), None) for person_id in person_ids]
