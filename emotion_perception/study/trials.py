"""Measure each row of a manifest, with one pass of the pipeline over each recording."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import EmotionPerceptionError, InputError
from emotion_perception.limits import MAX_EVENT_NAMES
from emotion_perception.settings import Settings, setting
from emotion_perception.study.annotating import Annotator
from emotion_perception.study.batch import Batch
from emotion_perception.study.coverage import Selection
from emotion_perception.study.manifest import Row, by_recording, warn_of_rows
from emotion_perception.study.robot_events import RobotEvent
from emotion_perception.study.traces import Episode, Sums, Trace

logger = logging.getLogger(__name__)

_STEP_S = 0.2
_MAX_STEPS = 100


@dataclass(frozen=True)
class CurveSettings(Settings):
    """The stretch around each robot event that a curve shows."""

    before: float = setting(2.0, "Seconds before each event", between=(0, 600))
    after: float = setting(5.0, "Seconds after each event", between=(_STEP_S, 600))

    @property
    def step_s(self) -> float:
        return _STEP_S * float(np.ceil((self.before + self.after) / _STEP_S / _MAX_STEPS))

    @property
    def times_s(self) -> NDArray[np.float64]:
        """The middles of the curve's bins. One is at the event."""
        first, last = (int(side / self.step_s + 1e-6) for side in (self.before, self.after))
        return np.asarray(np.round(np.arange(-first, last + 1) * self.step_s, 3), np.float64)


@dataclass(frozen=True, eq=False)
class Trial:
    """What one row shows."""

    row: Row
    selection: Selection = field(default_factory=Selection)
    sums: Sums | None = None
    """Over its span. None if it has no result."""
    episodes: Sequence[Episode] = ()
    """Those that start within its span."""
    events: Counter[str] = field(default_factory=Counter)
    """How many robot events of each name lie within its span."""
    curves: dict[str, Sums] = field(default_factory=dict)
    """(times, 2, measures) over all its events of each name. They may reach past its span."""
    error: str = ""

    @property
    def note(self) -> str:
        return self.error or self.selection.note

    @property
    def participant(self) -> str:
        """Without a person, each recording stands for one."""
        return self.row.person.casefold() or f"{self.row.path}\0{self.row.person_id}"


def measure_rows(
    rows: Sequence[Row], annotator: Annotator, curves: CurveSettings, batch: Batch
) -> list[Trial]:
    """A trial for each row, in order. A bad recording is logged, and its rows have no result."""
    measured = batch.map(partial(_measure, annotator, curves), by_recording(rows), "measuring")
    by_line = {trial.row.line: trial for own in measured for trial in own}
    trials = [by_line[row.line] for row in rows]
    for error in dict.fromkeys(trial.error for trial in trials if trial.error):
        logger.error("%s", error)
    warn_of_rows([(trial.row, trial.selection.note) for trial in trials])
    if annotator.robot_events:
        _check_events(trials, annotator.robot_events.text)
    return trials


def _check_events(trials: Sequence[Trial], source: str) -> None:
    names = {name for trial in trials for name in trial.events}
    if not names:
        logger.error("%s has no event within a row that has a result", source)
    elif len(names) > MAX_EVENT_NAMES:
        raise _too_many_names(source)


def _too_many_names(source: str) -> InputError:
    return InputError(
        f"{source} has more than {MAX_EVENT_NAMES} different events: "
        "choose among them with --event-name WORD"
    )


def _measure(annotator: Annotator, curves: CurveSettings, rows: list[Row]) -> list[Trial]:
    """Measure rows that share a recording."""
    path, options = rows[0].path, annotator.options
    annotator = replace(annotator, options=replace(options, fps=rows[0].fps or options.fps))
    try:
        origin_ns, results = annotator.results(path)
        trace = Trace(results, origin_ns, annotator.labels, annotator.actions)
        if trace.attendance.restarted:
            raise InputError(f"{path}: its time jumps back, so its seconds cannot be summed")
    except EmotionPerceptionError as error:
        return [Trial(row, error=str(error)) for row in rows]
    source = annotator.robot_events
    events = source.events(rows, origin_ns) if source else [[]] * len(rows)
    if source and len({event.name for own in events for event in own}) > MAX_EVENT_NAMES:
        raise _too_many_names(source.text)
    return [_trial(trace, row, own, curves) for row, own in zip(rows, events, strict=True)]


def _trial(trace: Trace, row: Row, events: Sequence[RobotEvent], settings: CurveSettings) -> Trial:
    try:
        selection = trace.attendance.select(row)
    except InputError as error:
        return Trial(row, error=str(error))
    if not selection.modalities:
        return Trial(row, selection)
    ids, start_s, end_s = selection.ids, selection.start_s, selection.end_s

    def within(time_s: float) -> bool:
        return start_s <= round(time_s, 6) < end_s

    episodes = [each for each in trace.episodes if each.person_id in ids and within(each.start_s)]
    events = [event for event in events if within(event.time_s)]
    times_s, half_s = settings.times_s, settings.step_s / 2
    edges_s = np.append(times_s - half_s, times_s[-1] + half_s)
    curves: dict[str, Sums] = {}
    for time_s, name in events:
        curves[name] = curves.get(name, 0) + trace.sums(ids, time_s + edges_s)
    sums = trace.sums(ids, (start_s, end_s))[0]
    return Trial(row, selection, sums, episodes, Counter(name for _, name in events), curves)
