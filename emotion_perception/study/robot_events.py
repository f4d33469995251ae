"""What a robot did and when, from a bag's topic or from a CSV."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from emotion_perception.errors import InputError, SettingError
from emotion_perception.limits import MAX_NAME_LENGTH, MAX_ROBOT_EVENTS
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.recordings.recording import naming
from emotion_perception.recordings.tables.delimited import Table, cell_text, column_key, find_table
from emotion_perception.study.manifest import Row, locate, read_seconds

logger = logging.getLogger(__name__)

_TIMES = ("time", "times", "timeseconds", "onset", "onsets", "stamp", "timestamp", "start")
_NAMES = ("event", "name", "text", "label", "trial_type")
_EPOCH_S = 1e8
"""A time past this is a stamp since 1970, since no recording lasts for years."""
_LATEST_S = 1e11
"""A stamp past this is in milliseconds, microseconds or nanoseconds."""


class RobotEvent(NamedTuple):
    """Something that the robot did."""

    time_s: float
    """From the recording's first frame."""
    name: str


Listed = Mapping[tuple[object, ...], list[RobotEvent]]


@dataclass(frozen=True)
class EventSource:
    """A topic of each recording, or the rows of one CSV."""

    text: str
    """As the user gave it."""
    words: tuple[str, ...] = ()
    """If any are given, an event counts under each word that its name holds, and under no other."""
    columns: tuple[str, ...] = ()
    """The CSV's columns that the manifest has too."""
    listed: Listed | None = field(default=None, repr=False)
    """The CSV's events, by their recording or None, followed by their cells in `columns`."""
    stamped: bool = False
    """Whether even its small times are on the recording's own clock, as in a simulation."""

    def events(self, rows: Sequence[Row], origin_ns: int) -> list[list[RobotEvent]]:
        """For each row of one recording, the events of that whole recording, in order of time."""
        if self.listed is None:
            return [self._chosen(_from_topic(rows[0].path, self.text, origin_ns))] * len(rows)
        origin_s = origin_ns / NS_PER_S
        return [
            self._chosen(
                RobotEvent(time_s - origin_s if self.stamped or time_s > _EPOCH_S else time_s, name)
                for path in (None, row.path)
                for time_s, name in self.listed.get((path, *_cells(row, self.columns)), ())
            )
            for row in rows
        ]

    def _chosen(self, events: Iterable[RobotEvent]) -> list[RobotEvent]:
        if self.words:
            events = [
                RobotEvent(time_s, word)
                for time_s, name in events
                for word in self.words
                if word.casefold() in name.casefold()
            ]
        return sorted(RobotEvent(time_s, name[:MAX_NAME_LENGTH]) for time_s, name in events)


def event_source(
    text: str | Path | None, words: Sequence[str], rows: Sequence[Row]
) -> EventSource | None:
    """Read a file of events, or else take `text` for a topic. `rows` are those of the manifest."""
    if not text:
        if words:
            raise SettingError("--event-name needs --events-from, with a topic or a CSV")
        return None
    path, words = Path(text), tuple(dict.fromkeys(words))
    if not path.suffix and not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return EventSource(f"/{str(text).strip('/')}", words)
    with naming(path):
        table = find_table(path, lambda keys: not set(keys).isdisjoint(_TIMES))
        if table is None:
            raise InputError("a list of events needs a header row with a column named time")
        shared = {column_key(name) for row in rows[:1] for name, _ in row.cells} & set(table.keys)
        own = {"", "path", "end", *_TIMES, *map(column_key, _NAMES)}
        columns = tuple(sorted(shared - own))
        listed = _read_listed(table, columns)
        stamped = table.column(*_TIMES) == table.column("stamp")
    known = {(file, *_cells(row, columns)) for row in rows for file in (None, row.path)}
    if strays := sum(len(events) for key, events in listed.items() if key not in known):
        names = ", ".join(("path",) * ("path" in table.keys) + columns)
        logger.warning("%s: %d events match no recording by %s", path, strays, names)
    if "path" not in table.keys and not columns and len({row.path for row in rows}) > 1:
        logger.warning("%s has no path column, so each event counts for every recording", path)
    return EventSource(str(text), words, columns, listed, stamped)


def _cells(row: Row, columns: Sequence[str]) -> Iterable[str]:
    cells = {column_key(name): text.casefold() for name, text in row.cells}
    return (cells[name] for name in columns)


def _read_listed(table: Table, columns: Sequence[str]) -> Listed:
    places = [table.column(*_TIMES), table.column(*_NAMES), table.column("path")]
    places += map(table.column, columns)
    lines = list(islice(table.rows(), MAX_ROBOT_EVENTS + 1))
    if len(lines) > MAX_ROBOT_EVENTS:
        raise InputError(f"it has more events than the limit of {MAX_ROBOT_EVENTS}")
    listed: dict[tuple[object, ...], list[RobotEvent]] = {}
    spellings: dict[str, str] = {}
    untimed = []
    for line, cells in lines:
        time, name, text, *whose = (
            "" if place is None or place >= len(cells) else cell_text(cells[place])
            for place in places
        )
        if not math.isfinite(time_s := read_seconds(table, time, line, "time")):
            untimed.append(line)
            continue
        while time_s > _LATEST_S:
            time_s /= 1000
        file = locate(table.path.parent, line, text) if "path" in table.keys else None
        name, *whose = (normalize("NFC", cell) for cell in (name or "event", *whose))
        event = RobotEvent(time_s, spellings.setdefault(name.casefold(), name))
        listed.setdefault((file, *map(str.casefold, whose)), []).append(event)
    if untimed:
        message = "%s: %d events have no time and are left out, the first on line %d"
        logger.warning(message, table.path, len(untimed), untimed[0])
    return listed


def _from_topic(path: Path, topic: str, origin_ns: int) -> list[RobotEvent]:
    from emotion_perception.recordings.bags.topics import topic_texts

    try:
        texts = topic_texts(path, topic)
    except InputError as error:  # A control condition's bag may well lack the topic.
        logger.warning("%s. So it has no events, which a CSV could give", error)
        return []
    return [RobotEvent((ns - origin_ns) / NS_PER_S, text.strip() or topic) for ns, text in texts]
