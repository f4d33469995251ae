"""Whose each row of a table is, and when: a first pass, after which rows come in time order."""

from __future__ import annotations

import json
import logging
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.points.frames import NS_PER_S, TrackedPoints
from emotion_perception.points.stamps import jumped_back
from emotion_perception.recordings.identities import apart
from emotion_perception.recordings.recording import NS_PER_UNIT, ReadOptions
from emotion_perception.recordings.rows import (
    LAST_ROS_STAMP_NS,
    Observation,
    even_stamps,
    same_rate,
    to_stamp,
    warn_of_other_rate,
)
from emotion_perception.recordings.tables.delimited import Line, Table, cell_text
from emotion_perception.recordings.tables.times import (
    clock_seconds,
    time_column,
    unit_of,
    unknown_unit,
)

logger = logging.getLogger(__name__)

ID_NAMES = (
    *("person", "person_id", "body_id", "face_id", "track_id", "tracking_id", "tracker_id", "id"),
    *("identity", "track", "skeleton_id", "pose_id", "instance_id", "individual", "face", "body"),
    *("person_index", "person_idx", "body_index", "face_index", "pose_index", "player"),
    *("user_id", "user", "subject_id", "subject", "participant_id", "participant"),
)
FRAME_NAMES = (
    *("frame", "frame_number", "frame_num", "frame_no", "frame_nr", "frame_index", "frame_idx"),
    "frame_count",
)


class RowIndex:
    """The stamp and the id of each of a table's rows."""

    def __init__(
        self, table: Table, first_point: int, options: ReadOptions, first_frame: int = 0
    ) -> None:
        """A row may stop before the column `first_point`. Frame `first_frame` gets the stamp 0."""
        self._table, self._first_point, self._options = table, first_point, options
        time, self._named_unit = time_column(table)
        if time is not None and not _holds_times(table, time):
            time = None
        frame = table.column(*FRAME_NAMES)
        id_columns = [column for column in map(table.column, ID_NAMES) if column is not None]
        cells = self._read([c for c in (time, frame, *id_columns) if c is not None])
        if frame is None and time is None and (frame := table.column("frame_id")) is not None:
            cells |= self._read([frame])
        times = None if time is None else self._times(cells[time], table.header[time])
        numbers = None
        if frame is not None and (times is None or options.fps or len(set(times)) == 1):
            name = table.header[frame]
            pairs = zip(cells[frame], self._lines, strict=True)
            numbers = np.array([table.exact(*pair, name) for pair in pairs], float) - first_frame
        moments = np.array(times or [], float) if numbers is None else numbers
        self._id_name, self._ids = self._choose_ids({c: cells[c] for c in id_columns}, moments)
        self._people = np.unique(self._ids, return_inverse=True)[1]
        self._stamps_ns = np.array(self._stamps(times, numbers), np.int64)

    def blocks(self) -> Iterator[tuple[list[Line], list[int], list[str]]]:
        """Stream rows with their stamps and ids, many at a time."""
        rows, order = self._table.full_rows(self._first_point), np.arange(len(self._ids))
        if self._needs_sorting():
            order = np.argsort(self._stamps_ns, kind="stable")
            rows = _sorted_on_disk(rows, self._stamps_ns.tolist())
        size = self._table.block_rows
        for start in range(0, len(order), size):
            picked = order[start : start + size]
            block = list(islice(rows, len(picked)))
            yield block, self._stamps_ns[picked].tolist(), [self._ids[i] for i in picked]
        next(rows, None)  # A last line that is cut short is warned of.

    def one_row_each(self, observations: Iterable[Observation]) -> Iterator[Observation]:
        """Refuse several people under one id. A stamp that repeats now and then is left out."""
        last: dict[str, tuple[int, dict[str, TrackedPoints]]] = {}
        count, repeats = 0, []
        for moment, person in observations:
            stamp_ns, present = last.get(moment.modality, (None, {}))
            if stamp_ns != moment.stamp_ns:
                last[moment.modality] = (moment.stamp_ns, present := {})
            if person:
                count += 1
                if (other := present.setdefault(person.id, person)) is not person:
                    if np.array_equal(other.positions, person.positions, equal_nan=True):
                        continue
                    repeats.append(moment.stamp_ns)
                    if apart(person, other) or len(repeats) > max(count / 4, 20):
                        raise self._shared_time(moment.stamp_ns)
                    continue
            yield moment, person
        if len(repeats) > count / 4:
            raise self._shared_time(repeats[0])
        if repeats:
            logger.warning("%s: left out %d repeats of a time", self._table.path, len(repeats))

    def _read(self, columns: list[int]) -> dict[int, list[str]]:
        self._lines: list[int] = []
        found: dict[int, list[str]] = {column: [] for column in columns}
        for line, cells in self._table.full_rows(self._first_point, quiet=True):
            self._lines.append(line)
            for column, texts in found.items():
                texts.append(sys.intern(cells[column]))
        return found

    def _times(self, cells: list[str], name: str) -> list[Decimal]:
        if cells and ":" in cells[0]:
            self._named_unit = "s"
            return clock_seconds(cells, self._lines)
        return [self._table.exact(*pair, name) for pair in zip(cells, self._lines, strict=True)]

    def _choose_ids(
        self, columns: dict[int, list[str]], moments: NDArray[Any]
    ) -> tuple[str, list[str]]:
        """Of several columns, the first that best tells apart the rows of each moment."""
        named = {
            self._table.header[column].strip(): [_id(cell) for cell in cells]
            for column, cells in columns.items()
            # A database gives each row an `id` of its own.
            if not (column == self._table.column("id") and _counts_rows(cells, moments))
        }
        if len(set(moments.tolist())) == len(self._lines):
            # With one row at a time, these may as well say whether a face or a body was seen.
            named = {n: ids for n, ids in named.items() if n.lower() not in ("face", "body")}
        return max(
            named.items(),
            key=lambda item: len(set(zip(moments.tolist(), item[1], strict=False))),
            default=("", ["0"] * len(self._lines)),
        )

    def _stamps(self, times: list[Decimal] | None, numbers: NDArray[Any] | None) -> list[int]:
        """By the file's times, unless there are none or the user gave another rate."""
        fps, unit = self._options.fps, self._options.time_unit or self._named_unit
        if times is None:
            return even_stamps(self._counted() if numbers is None else numbers, fps)
        elapsed = np.array([time - times[0] for time in times], float)
        step = self._usual_step(elapsed)
        if step is None:
            # OpenFace gives every image of a folder the time 0.
            if numbers is not None and self._usual_step(numbers):
                return even_stamps(numbers, fps)
            if fps and not self._id_name and len(times) > MAX_PEOPLE:
                return even_stamps(self._counted(), fps)
            return self._in_unit(times, unit or "s")
        if not fps:
            if not (unit := unit or unit_of(step)):
                raise unknown_unit(step)
            return self._in_unit(times, unit)
        # Rows may be missing, so the rate is that of the frames' numbers.
        frame_step = step if numbers is None else step / (self._usual_step(numbers) or 1)
        for each in [unit] if unit else NS_PER_UNIT:
            if same_rate(NS_PER_S / (frame_step * NS_PER_UNIT[each]), fps):
                return self._in_unit(times, each)
        if unit := unit or unit_of(step):
            own_fps = NS_PER_S / (frame_step * NS_PER_UNIT[unit])
            # Times that are cut to whole seconds are shared by many frames.
            if numbers is None and self._rows_per_time(elapsed) * own_fps > fps / 2 > 2 * own_fps:
                return even_stamps(self._counted(), fps)
            warn_of_other_rate(self._table.path, own_fps, fps)
        if numbers is None:
            numbers = np.unique(elapsed, return_inverse=True)[1]
        return even_stamps(numbers, fps)

    def _in_unit(self, times: list[Decimal], unit: str) -> list[int]:
        ns = NS_PER_UNIT[unit]
        # Windows counts from the year 1 or 1601, which no stamp can hold.
        origin = times[0] if times and times[0] * ns > LAST_ROS_STAMP_NS else 0
        pairs = zip(times, self._lines, strict=True)
        return [to_stamp(time - origin, ns, f"line {line}") for time, line in pairs]

    def _own_steps(self, values: NDArray[Any]) -> NDArray[Any]:
        """The changes of a value from each row to the same person's next one."""
        order = np.argsort(self._people, kind="stable")
        return np.diff(values[order])[np.diff(self._people[order]) == 0]

    def _usual_step(self, values: NDArray[Any]) -> float | None:
        steps = np.abs(self._own_steps(values))
        if not (steps := steps[steps > 0]).size:
            return None
        # Rounded times alternate between two steps, so their mean is nearer than their median.
        median = np.quantile(steps, 0.5, method="lower")
        return float(steps[(steps > median / 1.8) & (steps < median * 1.8)].mean())

    def _rows_per_time(self, elapsed: NDArray[Any]) -> float:
        steps = self._own_steps(elapsed)
        return len(steps) / max(int(np.count_nonzero(steps)), 1)

    def _counted(self) -> list[int]:
        """Number the rows' frames: one ends where someone comes again."""
        numbers, seen = [0], set[str]()
        for person_id in self._ids:
            numbers.append(numbers[-1] + (person_id in seen))
            seen = {person_id} if person_id in seen else seen | {person_id}
        return numbers[1:]

    def _needs_sorting(self) -> bool:
        """Whether the rows are out of order, as when sorted by person, and no clock restarted."""
        stamps = self._stamps_ns
        if not (back := np.flatnonzero(np.diff(stamps) < 0) + 1).size:
            return False
        earlier, later = stamps[: back[0]], stamps[back[0] :]
        if not self._id_name and (shared := np.isin(later, earlier)).mean() > 0.5:
            raise self._shared_time(later[shared][0])
        return not jumped_back(0, int(self._own_steps(stamps).min(initial=0)))

    def _shared_time(self, stamp_ns: int) -> InputError:
        first, *others = (self._lines[i] for i in np.flatnonzero(self._stamps_ns == stamp_ns))
        lines = f"lines {first} and {others[0]} have one time"
        cause = (
            f"{lines}, and {self._id_name} does not tell everyone at that time apart"
            if self._id_name
            else f"{lines}, and no id column tells people apart: add one named person"
        )
        return InputError(f"{cause}. If they are one person's frames, give finer times or --fps")


def _holds_times(table: Table, column: int) -> bool:
    """False for a column that was left blank, or that has dates with no time of day."""
    cells = [cell for _, row in islice(table.rows(), 100) for cell in row[column : column + 1]]
    return ":" in "".join(cells) if column == table.column("date") else any(map(str.strip, cells))


def _id(cell: str) -> str:
    """pandas writes 12.0 for 12 in a column that has a blank."""
    text = cell_text(cell)
    return sys.intern(text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text or "0")


def _counts_rows(cells: list[str], moments: NDArray[Any]) -> bool:
    return len(set(cells)) == len(cells) > 2 and (not moments.size or np.ptp(moments) > 0)


def _sorted_on_disk(rows: Iterable[Line], keys: Sequence[int]) -> Iterator[Line]:
    try:
        # With no name, SQLite keeps the rows in a file that nobody else can open.
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.execute("CREATE TABLE rows (key, line, cells)")
            pairs = zip(rows, keys, strict=False)
            values = ((key, line, json.dumps(cells)) for (line, cells), key in pairs)
            database.executemany("INSERT INTO rows VALUES (?, ?, ?)", values)
            for line, cells in database.execute("SELECT line, cells FROM rows ORDER BY key, line"):
                yield line, json.loads(cells)
    except sqlite3.OperationalError as error:
        raise InputError(f"its rows cannot be sorted by time in TMPDIR: {error}") from None
