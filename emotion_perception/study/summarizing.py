"""Pool a manifest's trials into measures by group, in which each participant counts once."""

from __future__ import annotations

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import SettingError
from emotion_perception.labels import AFFECT
from emotion_perception.study.annotating import Annotator
from emotion_perception.study.batch import Batch
from emotion_perception.study.manifest import Row, column_place, matching_rows
from emotion_perception.study.tables import Record, carried, probability_column
from emotion_perception.study.traces import means, measure_names
from emotion_perception.study.trials import CurveSettings, Trial, measure_rows

logger = logging.getLogger(__name__)

Values = NDArray[np.float64]
Cells = tuple[tuple[str, str], ...]
"""Columns' names, each with its text."""

RATE = "episodes_per_minute"


@dataclass(frozen=True, eq=False)
class Summary:
    """The measured rows of a manifest."""

    manifest: Path
    trials: Sequence[Trial]
    labels: Sequence[str]
    actions: bool
    by: Sequence[int] = ()
    """The places of the columns that make a group. With none, each row is one."""
    baseline: str = ""
    at_rest: Sequence[Trial] = ()
    """The trials that `baseline` names."""
    curve_settings: CurveSettings = field(default_factory=CurveSettings)

    @property
    def measures(self) -> list[str]:
        """The columns of `values`. A curve has all but the last."""
        return [*measure_names(self.labels, self.actions), RATE]

    @cached_property
    def event_names(self) -> list[str]:
        return sorted({name for trial in self.trials for name in trial.events}, key=natural_order)

    @property
    def errors(self) -> list[str]:
        return [trial.error for trial in self.trials if trial.error]

    def table(self) -> list[Record]:
        """A record for each group."""
        return [self._record(cells, trials) for cells, trials in self._groups()]

    def curves(self) -> list[Record]:
        """A record for each group, name of an event, and time from that event."""
        records = []
        for cells, trials in self._groups():
            for name in self.event_names:
                if not (own := self.curve_values(trials, name)):
                    continue
                counts = {"people": len(own), "events": sum(t.events[name] for t in trials)}
                for time_s, values in zip(
                    self.curve_settings.times_s.tolist(), mean_of(own.values()), strict=True
                ):
                    found = {"event": name, "time": time_s, **counts, **self._named(values)}
                    records.append(carried(cells, found) | found)
        return records

    def grouped(self, places: Sequence[int]) -> list[tuple[Cells, list[Trial]]]:
        """The trials that agree in these columns, in any case, sorted by them."""
        groups: defaultdict[tuple[str, ...], list[Trial]] = defaultdict(list)
        spellings: dict[tuple[int, str], tuple[str, str]] = {}
        for trial in self.trials:
            cells = {place: trial.row.cells[place] for place in places}
            groups[tuple(text.casefold() for _, text in cells.values())].append(trial)
            for place, cell in cells.items():
                key = place, cell[1].casefold()
                spellings[key] = min(spellings.get(key, cell), cell)
        return [
            (tuple(spellings[pair] for pair in zip(places, key, strict=True)), groups[key])
            for key in sorted(groups, key=lambda key: [*map(natural_order, key)])
        ]

    def values(self, trials: Iterable[Trial]) -> dict[str, Values]:
        """Each participant's `measures` over these trials, less their baseline."""
        return {
            key: _pooled(own) - self._offset(key) for key, own in _by_participant(trials).items()
        }

    def curve_values(self, trials: Iterable[Trial], name: str) -> dict[str, Values]:
        """Each participant's (times, measures) around these events, less their baseline."""
        return {
            key: means(np.sum([trial.curves[name] for trial in own], axis=0))
            - self._offset(key)[:-1]
            for key, own in _by_participant(t for t in trials if name in t.curves).items()
        }

    @cached_property
    def baselines(self) -> dict[str, Values]:
        """The measures at rest, of each participant who has any."""
        return {key: _pooled(own) for key, own in _by_participant(self.at_rest).items()}

    def _offset(self, participant: str) -> Values:
        offset = np.zeros(len(self.measures))
        if self.baseline:  # Coverage stays as it is.
            offset[1:] = (
                self.baselines[participant][1:] if participant in self.baselines else np.nan
            )
        return offset

    def _groups(self) -> list[tuple[Cells, list[Trial]]]:
        return self.grouped(self.by) if self.by else [(t.row.cells, [t]) for t in self.trials]

    def _named(self, values: Values) -> Record:
        return dict(zip(self.measures, plain(values), strict=False))

    def _record(self, cells: Cells, trials: Sequence[Trial]) -> Record:
        own = self.values(trials)
        named = self._named(mean_of(own.values()) if own else np.full(len(self.measures), np.nan))
        odds = {label: named[probability_column(label)] for label in self.labels}
        episodes = Counter(episode.label for trial in trials for episode in trial.episodes)
        counts = {"episodes": episodes.total()} | {
            f"episodes_{label}": episodes[label] for label in self.labels if label != "neutral"
        }
        if self.event_names:
            counts["events"] = sum(trial.events.total() for trial in trials)
        found = {
            **({"people": len(own), "rows": len(trials)} if self.by else {}),
            "seconds": round(sum(t.selection.end_s - t.selection.start_s for t in trials), 3),
            **named,
            "coverage": coverage_of(trials),
            **(counts if own else dict.fromkeys(counts)),
            "probabilities": {} if None in odds.values() else odds,
        }
        if self.by:
            found["no_result"] = sum(trial.sums is None for trial in trials)
        else:
            found["note"] = trials[0].note
        return carried(cells, found) | found


def summarize(
    manifest: Path,
    rows: Sequence[Row],
    annotator: Annotator,
    *,
    by: str | Sequence[str] = (),
    baseline: str = "",
    curve_settings: CurveSettings,
    batch: Batch,
) -> Summary:
    """Measure a manifest's rows. Mistakes in `by` and `baseline` are refused before the work."""
    names = filter(str.strip, by.split(",") if isinstance(by, str) else by)
    places = list(dict.fromkeys(column_place(manifest, rows, name) for name in names))
    resting = matching_rows(manifest, rows, baseline) if baseline else [False] * len(rows)
    if baseline and not all(row.person for row in rows):
        raise SettingError(f"{manifest}: a baseline needs a person on every row")
    if baseline and not any(resting):
        raise SettingError(f"{manifest}: no row has {baseline}")
    trials = measure_rows(rows, annotator, curve_settings, batch)
    at_rest = [trial for trial, rests in zip(trials, resting, strict=True) if rests]
    summary = Summary(
        manifest,
        trials,
        annotator.labels,
        annotator.actions,
        places,
        baseline,
        at_rest,
        curve_settings,
    )
    if baseline:
        _warn_of_lacking_baselines(summary)
    return summary


def _warn_of_lacking_baselines(summary: Summary) -> None:
    names = {trial.participant: trial.row.person for trial in summary.trials}
    if absent := sorted(names[key] for key in names.keys() - summary.baselines):
        message = "no row of %s has a result for %s, whose measures are left empty"
        logger.warning(message, summary.baseline, ", ".join(absent))
    valence = summary.measures.index("valence")
    unlabelled = [names[key] for key, own in summary.baselines.items() if np.isnan(own[valence])]
    if unlabelled and not AFFECT.keys().isdisjoint(summary.labels):
        message = "%s is unknown throughout for %s, whose valence and arousal are left empty"
        logger.warning(message, summary.baseline, ", ".join(unlabelled))


def coverage_of(trials: Sequence[Trial]) -> float | None:
    """The share of all these rows' time in which their people were seen."""
    asked_s = sum(trial.selection.asked_s for trial in trials)
    return round(sum(trial.selection.seen_s for trial in trials) / asked_s, 6) if asked_s else None


def mean_of(participants: Iterable[Values]) -> Values:
    """The mean of those who have a value."""
    return np.asarray(np.ma.masked_invalid(list(participants)).mean(axis=0).filled(np.nan))


def plain(values: Values) -> Any:
    """As nested lists, with None for NaN."""
    return np.where(np.isnan(values), None, values.round(6) + 0.0).tolist()  # type: ignore[call-overload]


def natural_order(text: str) -> tuple[list[str], str]:
    """A key that puts p2 before p10."""
    parts = re.split(r"(\d+)", text.casefold())
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(parts)], text


def _by_participant(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    """Those with a result, in an order that is not the manifest's, since rounding depends on it."""
    own = defaultdict(list)
    for trial in sorted(trials, key=_place):
        if trial.sums is not None:
            own[trial.participant].append(trial)
    return own


def _place(trial: Trial) -> tuple[object, ...]:
    return trial.participant, trial.row.path, trial.selection.start_s, trial.selection.end_s


def _pooled(trials: Sequence[Trial]) -> Values:
    sums = np.sum([trial.sums for trial in trials if trial.sums is not None], axis=0)
    return np.append(means(sums), 60 * sum(len(trial.episodes) for trial in trials) / sums[0, 0])
