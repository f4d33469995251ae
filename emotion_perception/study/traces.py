"""What the pipeline says of each person over a whole recording, ready to sum over any span."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emotion_perception.labels import UNKNOWN
from emotion_perception.pipeline.facial_actions import ACTION_UNITS, actions_in
from emotion_perception.pipeline.pipeline import StepResult
from emotion_perception.pipeline.results import Emotion, Event, Person
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.study.coverage import Attendance, Intervals
from emotion_perception.study.tables import probability_column
from emotion_perception.study.timeline import has_evidence

Sums = NDArray[np.float64]
"""(..., 2, measures): each measure's integral over time, and the seconds for which it was known."""

CUES = ("activity", "facing", "speaking")
"""The fields of `Cues` that are averaged."""


class Episode(NamedTuple):
    """An emotion from its `emotion_started` to its `emotion_ended`."""

    person_id: str
    label: str
    start_s: float
    end_s: float


def measure_names(labels: Sequence[str], actions: bool) -> list[str]:
    """The columns of `Sums`. The first is 1 while the person is seen."""
    shares = (f"share_{label}" for label in (*labels, UNKNOWN))
    others = ("valence", "arousal", *CUES, *(ACTION_UNITS if actions else ()))
    return ["coverage", *shares, *map(probability_column, labels), *others]


def means(sums: Sums) -> NDArray[np.float64]:
    """(..., measures), with NaN for one that was never known."""
    totals, seconds = np.moveaxis(sums, -2, 0)
    return np.divide(totals, seconds, out=np.full_like(totals, np.nan), where=seconds > 1e-6)


@dataclass(frozen=True)
class _Steps:
    """One id's measures, each constant from one time to the next."""

    times_s: NDArray[np.float64]
    rates: Sums
    totals: Sums
    """Up to each of the times."""

    @classmethod
    def of(cls, said: NDArray[np.float64], seen: Intervals) -> _Steps:
        """`said` is (statements, 1 + measures), each led by its time. The first is at -inf."""
        said = said[np.argsort(said[:, 0], kind="stable")]
        times_s = np.union1d(said[1:, 0], seen)
        values = said[np.searchsorted(said[:, 0], times_s, "right") - 1, 1:]
        values[np.searchsorted(seen.ravel(), times_s, "right") % 2 == 0] = np.nan
        rates = np.stack([np.nan_to_num(values), np.isfinite(values)], axis=1)
        totals = np.zeros_like(rates)
        np.cumsum(rates[:-1] * np.diff(times_s)[:, None, None], axis=0, out=totals[1:])
        return cls(times_s, rates, totals)

    def until(self, ends_s: NDArray[np.float64]) -> Sums:
        ends_s = ends_s.clip(self.times_s[0])
        last = np.searchsorted(self.times_s, ends_s, "right") - 1
        rest_s = (ends_s - self.times_s[last])[:, None, None]
        return np.asarray(self.totals[last] + self.rates[last] * rest_s)


class Trace:
    """A statement about a person stands until the next one, but only while they are seen."""

    def __init__(
        self, results: Iterable[StepResult], origin_ns: int, labels: Sequence[str], actions: bool
    ) -> None:
        self.attendance = Attendance()
        self.episodes: list[Episode] = []
        self._origin_ns, self._labels = origin_ns, labels
        self._width = len(measure_names(labels, actions))
        self._faces = Frame("face", 0) if actions else None
        self._started: dict[str, float] = {}
        said: defaultdict[str, list[list[float | None]]] = defaultdict(list)
        for result in results:
            self.attendance.add(result.observations)
            if self._faces and result.frame.modality == "face":
                self._faces = result.frame
            # Emotions tell of a new label at once. `people` also holds those who have no verdict.
            for emotion in result.emotions:
                # The farewell at a recording's end has the stamp of a frame that showed the person.
                if emotion.tracked or not result.observations.end_of_stream:
                    said[emotion.person_id].append(self._statement(emotion.stamp_ns, emotion))
            for person in result.people.people if result.people else ():
                said[person.id].append(self._statement(result.observations.stamp_ns, person))
            for event in result.events:
                self._add_event(event)
        nothing = [-math.inf, 1, *[0] * len(labels), 1]
        nothing += [math.nan] * (1 + self._width - len(nothing))
        self._steps = {
            key: _Steps.of(np.array([nothing, *said.pop(key, ())], float), seen)
            for key, seen in self.attendance.in_view.items()
        }

    def sums(self, ids: Iterable[str], edges_s: ArrayLike) -> Sums:
        """(edges - 1, 2, measures) for the person who has these ids, from each edge to the next."""
        edges_s = np.asarray(edges_s, float)
        totals = np.zeros((len(edges_s), 2, self._width))
        for key in ids:
            totals += self._steps[key].until(edges_s)
        totals[:, 1, 0] = edges_s
        return np.diff(totals, axis=0)

    def _seconds(self, stamp_ns: int) -> float:
        return (stamp_ns - self._origin_ns) / NS_PER_S

    def _statement(self, stamp_ns: int, said: Emotion | Person) -> list[float | None]:
        odds = dict(zip(said.labels, said.probabilities, strict=True))
        read = has_evidence(said)
        person_id = said.id if isinstance(said, Person) else said.person_id
        actions = actions_in(self._faces, person_id, stamp_ns) if self._faces else {}
        return [
            *(self._seconds(stamp_ns), 1),
            *(said.label == label for label in (*self._labels, UNKNOWN)),
            *(odds.get(label, 0) if read else math.nan for label in self._labels),
            *(said.valence, said.arousal, *(getattr(said.cues, name) for name in CUES)),
            *actions.values(),
        ]

    def _add_event(self, event: Event) -> None:
        time_s = self._seconds(event.stamp_ns)
        if event.event == "emotion_started":
            self._started[event.person_id] = time_s
        elif event.event == "emotion_ended":
            start_s = self._started.pop(event.person_id)
            self.episodes.append(Episode(event.person_id, event.label, start_s, time_s))
