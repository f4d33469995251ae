"""The page that draws a summary: the conditions with each participant, and the curves."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from emotion_perception.pages.writing import short_names, write_page
from emotion_perception.recordings.tables.delimited import column_key
from emotion_perception.study.summarizing import (
    Summary,
    Values,
    coverage_of,
    mean_of,
    natural_order,
    plain,
)
from emotion_perception.study.trials import Trial


def write_summary(path: str | Path, summary: Summary, overwrite: bool = False) -> None:
    """Write the page. Its conditions are the groups, without the column `person`."""
    places = _condition_columns(summary)
    groups = summary.grouped(places)
    resting = set(summary.at_rest)
    groups.sort(key=lambda group: not resting.issuperset(group[1]))
    header = summary.trials[0].row.cells
    paths = sorted({trial.row.path for trial in summary.trials})
    files = dict(zip(paths, short_names(paths), strict=True))
    names = {t.participant: t.row.person or files[t.row.path] for t in summary.trials}
    people = sorted(names, key=lambda key: natural_order(names[key]))
    conditions = []
    for cells, trials in groups:
        parts = (
            files[trials[0].row.path] if column_key(name) == "path" else text or "(empty)"
            for name, text in cells
        )
        conditions.append(
            {"name": ", ".join(parts) or "all", **_condition(summary, trials, people)}
        )
    data = {
        "name": summary.manifest.name,
        "by": ", ".join(header[place][0] for place in places),
        "baseline": summary.baseline,
        "rows": len(summary.trials),
        "noResult": sum(trial.sums is None for trial in summary.trials),
        "named": all(trial.row.person for trial in summary.trials),
        "people": [names[key] for key in people],
        "measures": summary.measures,
        "conditions": conditions,
        "events": summary.event_names,
        "times": summary.curve_settings.times_s.tolist(),
    }
    write_page(path, "summary", data, overwrite)


def mean_and_interval(participants: Iterable[Values]) -> dict[str, Any]:
    """The mean, with Student's 95% interval. That needs two participants who have a value."""
    from scipy.stats import t

    values = np.array(list(participants))
    mean, count = mean_of(values), np.isfinite(values).sum(axis=0)
    freedom = np.where(count > 1, count - 1, np.nan)
    variance = np.nansum(np.square(values - mean), axis=0) / freedom
    reach = t.ppf(0.975, freedom) * np.sqrt(variance / count)
    ends = {"low": plain(mean - reach), "high": plain(mean + reach)}
    return {"mean": plain(mean), **ends, "count": count.tolist()}


def _condition_columns(summary: Summary) -> list[int]:
    keys = [column_key(name) for name, _ in summary.trials[0].row.cells]
    if summary.by:
        return [place for place in summary.by if keys[place] != "person"]
    return [keys.index(name) for name in ("condition", "label") if name in keys][:1]


def _condition(summary: Summary, trials: Sequence[Trial], people: Sequence[str]) -> dict[str, Any]:
    own = summary.values(trials)
    absent = np.full(len(summary.measures), np.nan)
    for key in {trial.participant for trial in trials}:
        # Coverage counts the rows with no result too.
        coverage = coverage_of([trial for trial in trials if trial.participant == key])
        own[key] = np.array([coverage, *own.get(key, absent)[1:]], float)
    curves = []
    for name in summary.event_names:
        around = [values.T for values in summary.curve_values(trials, name).values()]
        count = {"events": sum(trial.events[name] for trial in trials), "people": len(around)}
        curves.append(mean_and_interval(around) | count if around else None)
    return {
        "people": {place: plain(own[key]) for place, key in enumerate(people) if key in own},
        **mean_and_interval(own[key] for key in people if key in own),
        "curves": curves,
    }
