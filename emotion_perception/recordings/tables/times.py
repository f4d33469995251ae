"""A table's column of times: numbers in any usual unit, times of day, or dates with a time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from emotion_perception.errors import InputError
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.recordings.recording import NS_PER_UNIT
from emotion_perception.recordings.tables.delimited import Table

_UNIT_WORDS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "us": "us|µs|μs|usecs?|micros|microseconds?",
    "ticks": "ticks?|100ns",
    "ns": "ns|nsecs?|nanos|nanoseconds?",
}
_STEMS = (
    *("time", "timestamp", "t", "timestamps", "times", "ts", "stamp", "datetime", "frametime"),
    *("relativetime", "elapsed", "elapsedtime", "unixtime", "date", ""),
)

_SENSOR_FPS = ((5, 125), (1, 250))
"""The usual rates of trackers, and then the possible ones."""
_MAX_FPS = 500
_LONGEST_STEP_S = 5
_DAY_S = 86_400

_CLOCK_TIME = re.compile(
    r"(?:(?P<iso>\d{4}[-/.]\d\d?[-/.]\d\d?)[T_ ] ?|(?:[^:]+ )?)"
    r"(?:(?P<h>\d+):)?(?P<m>\d\d?):(?P<s>\d\d)(?:(?:[.,]|:(?=\d{3}))(?P<fraction>\d+))?"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|(?P<zone>[-+]\d\d):?(?P<zone_m>\d\d)?)?",
    re.IGNORECASE,
)


def time_column(table: Table) -> tuple[int | None, str]:
    """The column of times, and its unit if its name has one, as in `time_ms` or "Time (ms)"."""
    for stem in _STEMS:
        # Without underscores, `t_s` is `ts`: a name that says nothing of its unit.
        if stem and (column := table.column(stem)) is not None:
            return column, "s" if re.search(r"[\W_]s\W*$", table.header[column]) else ""
        for unit, words in _UNIT_WORDS.items():
            pattern = re.compile(f"{stem}(in)?({words})" if stem else f"(?=.{{5}})({words})")
            if key := next(filter(pattern.fullmatch, table.keys), None):
                return table.column(key), unit
    return None, ""


def unit_of(step: float) -> str:
    """The one unit in which frames that lie `step` apart have a sensor's rate. Else ""."""
    if step < _LONGEST_STEP_S:
        return "s" if step * _MAX_FPS >= 1 else ""
    for slowest, fastest in _SENSOR_FPS:
        fits = [u for u, ns in NS_PER_UNIT.items() if slowest <= NS_PER_S / (step * ns) <= fastest]
        if fits:
            return fits[0] if len(fits) == 1 else ""
    return ""


def unknown_unit(step: float) -> InputError:
    """The refusal of times whose unit `unit_of` cannot tell."""
    rates = {unit: NS_PER_S / (step * ns) for unit, ns in NS_PER_UNIT.items()}
    readings = [f"{fps:.4g} fps in {unit}" for unit, fps in rates.items() if 0.01 < fps < 1e4]
    return InputError(
        f"the time rises by {step:g} a frame, which is {' or '.join(readings) or 'no usual rate'}: "
        f"give its unit with --time-unit ({', '.join(NS_PER_UNIT)}), or the true rate with --fps"
    )


def clock_seconds(cells: Sequence[str], lines: Sequence[int]) -> list[Decimal]:
    """Read times such as `00:02.1`, `1:05:00.25 PM` or `2024-05-01T13:05:00.25Z` as seconds.

    A date that starts with its year counts from 1970, in UTC unless it names a zone. Other dates
    are ambiguous and left out: a time of day that falls by half a day has passed midnight.
    """
    times: list[Decimal] = []
    passed_s = 0
    for cell, line in zip(cells, lines, strict=True):
        try:
            if not (match := _CLOCK_TIME.fullmatch(cell.strip())):
                raise ValueError
            time = _seconds(match)
        except ValueError:
            raise InputError(
                f"line {line}: a time must be like 13:05:00.25 or 2024-05-01 13:05:00.25, "
                f"not {cell[:40]!r}"
            ) from None
        period_s = _DAY_S if match["h"] else 3600
        if times and not match["iso"] and times[-1] - (time + passed_s) > period_s / 2:
            passed_s += period_s
        times.append(time + passed_s)
    return times


def _seconds(match: re.Match[str]) -> Decimal:
    hours = int(match["h"] or 0)
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"].upper() == "PM")
    seconds = 3600 * hours + 60 * int(match["m"]) + int(match["s"])
    if match["iso"]:
        day = date(*map(int, re.split(r"\D", match["iso"])))
        seconds += _DAY_S * (day - date(1970, 1, 1)).days
    if zone := match["zone"]:
        seconds -= 3600 * int(zone) + 60 * int(zone[0] + (match["zone_m"] or "0"))
    return seconds + Decimal(f"0.{match['fraction'] or 0}")
