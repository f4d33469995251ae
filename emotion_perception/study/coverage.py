"""Who was seen when in a recording, and how much of a manifest's row that covers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError
from emotion_perception.pipeline.following import Observations
from emotion_perception.points.frames import NS_PER_S, RATE_HZ
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.presence import DROPOUT_NS, MAX_GAP_NS
from emotion_perception.points.stamps import Step
from emotion_perception.study.manifest import Row

Intervals = NDArray[np.float64]
"""(count, 2): starts and ends, in seconds from the recording's first frame."""

_MIN_COVERAGE = 0.25
_ENOUGH_S = 10.0
"""A span gets no result if its person is seen for less than both this share and this time."""
_MAX_OVERRUN = 0.25
"""A span with more of itself past the recording's end gets no result."""
_ROUNDING_S = 0.5
"""An end that is typed this little too late is no mistake."""
_DROPOUT_S = DROPOUT_NS / NS_PER_S


@dataclass(frozen=True)
class Selection:
    """What a row means in its recording."""

    ids: tuple[str, ...] = ()
    """The row's person, whom a tracker may have renamed along the way."""
    start_s: float = 0.0
    end_s: float = 0.0
    """Like `start_s`, within the recording."""
    asked_s: float = 0.0
    """The length of the row's span, with any part past the recording's end."""
    seen_s: float = 0.0
    modalities: tuple[Modality, ...] = ()
    """Those that show enough of the person. None if the row gets no result."""
    note: str = ""
    """What the user must know of this row."""

    @property
    def coverage(self) -> float | None:
        """The share of the span in which the person was seen."""
        return round(self.seen_s / self.asked_s, 6) if self.asked_s else None


@dataclass
class Attendance:
    """Takes all the observations of one recording, and then answers for its rows."""

    restarted: bool = False
    """Whether time jumped back."""
    _origin_ns: int | None = None
    _times_s: defaultdict[Modality, list[float]] = field(default_factory=lambda: defaultdict(list))
    _frames: defaultdict[tuple[str, Modality], list[int]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def add(self, seen: Observations) -> None:
        """Take the next frame's observations."""
        if self._origin_ns is None:
            self._origin_ns = seen.stamp_ns
        self.restarted |= seen.step is Step.RESTART
        if not seen.end_of_stream and seen.step is not Step.STALE:
            times_s = self._times_s[seen.modality]
            for person_id in seen.people:
                self._frames[person_id, seen.modality].append(len(times_s))
            times_s.append((seen.stamp_ns - self._origin_ns) / NS_PER_S)

    @cached_property
    def duration_s(self) -> float:
        """Up to the end of the last frame."""
        return max((float(own.max()) for own in self._frame_spans.values()), default=0.0)

    @cached_property
    def in_view(self) -> dict[str, Intervals]:
        """When each id was seen, in any modality."""
        ids = dict.fromkeys(person_id for person_id, _ in self._frames)
        return {key: _union(self._seen(key, name) for name in MODALITIES) for key in ids}

    def select(self, row: Row) -> Selection:
        """Find a row's span and person. Several people who could be meant are an error."""
        if row.missing:
            return Selection(note=f"{row.missing}, so it has no result")
        start_s, end_s = row.start_s or 0.0, row.end_s or self.duration_s
        if end_s <= self.duration_s + _ROUNDING_S:
            end_s = min(end_s, self.duration_s)
        ends = f"the recording ends at {self.duration_s:.1f} s"
        if start_s >= self.duration_s:
            note = f"{ends}, before its start, so it has no result"
            return Selection(asked_s=max((row.end_s or 0) - start_s, 0), note=note)
        asked_s, overrun_s = end_s - start_s, max(end_s - self.duration_s, 0)
        within = {key: _within(own, start_s, end_s) for key, own in self.in_view.items()}
        within = {key: own for key, own in within.items() if len(own)}
        ids = _whom(within, row)
        modalities = tuple(
            name
            for name in MODALITIES
            if _length(_within(_union(self._seen(key, name) for key in ids), start_s, end_s))
            >= min(_MIN_COVERAGE * asked_s, _ENOUGH_S)
        )
        seen_s, note = _length(_union(within[key] for key in ids)), ""
        if overrun_s > _MAX_OVERRUN * asked_s:
            modalities, note = (), f"{ends}, long before its end, so it has no result"
        elif not ids:
            note = f"it selects nobody: {self._contents()}"
        elif not modalities or seen_s < _MIN_COVERAGE * asked_s:
            note = f"its person is seen for only {seen_s:.1f} of {asked_s:.1f} s"
            note += "" if modalities else ", so it has no result"
        elif overrun_s:
            note = f"{ends}, {overrun_s:.1f} s before its end"
        return Selection(ids, start_s, end_s - overrun_s, asked_s, seen_s, modalities, note)

    @cached_property
    def _frame_spans(self) -> dict[Modality, Intervals]:
        """A frame stands until the next. The last, and one before a gap, last a usual period."""
        spans = {}
        for modality, times in self._times_s.items():
            steps = np.diff(times, append=-np.inf)
            usual = np.median(steps[steps > 0]) if (steps > 0).any() else 1 / RATE_HZ
            usual = min(usual, MAX_GAP_NS / NS_PER_S)
            unbroken = (steps > 0) & (steps <= max(2 * usual, usual + _DROPOUT_S))
            spans[modality] = np.column_stack([times, times + np.where(unbroken, steps, usual)])
        return spans

    @cached_property
    def _by_modality(self) -> dict[tuple[str, Modality], Intervals]:
        return {key: _union([self._frame_spans[key[1]][own]]) for key, own in self._frames.items()}

    def _seen(self, person_id: str, modality: Modality) -> Intervals:
        return self._by_modality.get((person_id, modality), np.empty((0, 2)))

    def _contents(self) -> str:
        if not self.in_view:
            return "nobody is found in the recording"
        last_s = max(own[-1, 1] for own in self.in_view.values())
        return f"the recording shows {', '.join(list(self.in_view)[:10])}, until {last_s:.1f} s"


def _whom(within: Mapping[str, Intervals], row: Row) -> tuple[str, ...]:
    """The ids of the one steady presence, unless the row names an id."""
    if row.person_id:
        return (row.person_id,) if row.person_id in within else ()
    seen_s = {key: _length(own) for key, own in within.items()}
    most_s = max(seen_s.values(), default=0)
    if row.person in within and 2 * seen_s[row.person] >= most_s:
        return (row.person,)
    chosen, taken = [], np.empty((0, 2))
    for key in sorted(within, key=lambda key: -seen_s[key]):
        joined = _union([taken, within[key]])
        if _length(taken) + seen_s[key] - _length(joined) <= min(_DROPOUT_S, seen_s[key] / 2):
            chosen.append(key)
            taken = joined
        elif 2 * seen_s[key] >= most_s:
            raise InputError(
                f"{row.path}: several people are in view ({', '.join(within)}): "
                f"say which one line {row.line} means, in a person_id column"
            )
    return tuple(chosen)


def _union(parts: Iterable[Intervals]) -> Intervals:
    """In order and apart. As in the pipeline, a dropout of a frame or two is no absence."""
    spans = np.concatenate([np.empty((0, 2)), *parts])
    if not len(spans):
        return spans
    spans = spans[np.argsort(spans[:, 0], kind="stable")]
    reach = np.maximum.accumulate(spans[:, 1])
    breaks = spans[1:, 0] - reach[:-1] > _DROPOUT_S - 1e-6
    return np.column_stack([spans[np.r_[True, breaks], 0], reach[np.r_[breaks, True]]])


def _within(spans: Intervals, start_s: float, end_s: float) -> Intervals:
    cut = spans.clip(start_s, end_s)
    return np.asarray(cut[cut[:, 1] - cut[:, 0] > 1e-6])


def _length(spans: Intervals) -> float:
    return float(np.diff(spans).sum())
