"""Tables with a row for each point, such as `frame, person, keypoint, x, y`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.recordings.tables.delimited import Line, Table, column_key, find_table
from emotion_perception.recordings.tables.row_index import FRAME_NAMES, ID_NAMES
from emotion_perception.recordings.tables.spelling import PARTS
from emotion_perception.recordings.tables.times import time_column

_POINT_KEYS = (
    *(
        stem + ending
        for ending in ("name", "", "id", "index", "idx", "number", "type")
        for stem in ("landmark", "keypoint", "joint", "point", "bodypart", "kp", "lm")
    ),
    *("name", "id", "index"),
)
_SAMPLE_ROWS = 20_000


@dataclass(kw_only=True)
class _Widened(Table):
    """Gives the neighbouring rows of one person at one time as one row."""

    long: Table
    shared: list[int]
    moment: list[int]
    """The columns that tell one person at one time from the next."""
    point: list[int]
    parts: list[int]
    places: dict[str, int]
    """Where each point's parts start in a wide row."""

    def rows(self) -> Iterator[Line]:
        wide: Line | None = None
        last, seen = None, set[str]()
        for line, cells in self.long.full_rows(min(self.parts), quiet=True):
            moment, point = [cells[column] for column in self.moment], _point(cells, self.point)
            if wide is None or moment != last or point in seen:
                if wide:
                    yield wide
                shared = [cells[column] for column in self.shared]
                wide = line, shared + [""] * (len(self.header) - len(shared))
                last, seen = moment, set()
            seen.add(point)
            if (start := self.places.get(point)) is not None:
                wide[1][start : start + len(self.parts)] = [cells[part] for part in self.parts]
        if wide:
            yield wide


def find_long_table(path: Path) -> Table | None:
    """If the file is such a table, the same with a row for each person and time."""
    long = find_table(path, lambda keys: {"x", "y"} <= set(keys) and bool({*keys} & {*_POINT_KEYS}))
    if long is None:
        return None
    point = [c for c in (long.column("type"), long.column(*_POINT_KEYS)) if c is not None]
    parts = [column for column in map(long.column, PARTS) if column is not None]
    shared = [c for c, name in enumerate(long.header) if c not in point + parts and name.strip()]
    frame = long.column(*FRAME_NAMES, "frame_id")
    keys = (time_column(long)[0] if frame is None else frame, *map(long.column, ID_NAMES))
    sample = islice(long.full_rows(min(parts), quiet=True), _SAMPLE_ROWS)
    points = [_point(cells, point) for _, cells in sample]
    if len(points) > 2 and len(set(points[:3])) == 1 and points[0]:
        raise InputError("its rows are sorted by point: sort them by time, and then by person")
    names = list(dict.fromkeys(filter(None, points)))
    header = [long.header[column] for column in shared]
    header += [f"{name}_{long.header[part].strip()}" for name in names for part in parts]
    return _Widened(
        *(path, long.delimiter, header, long.header_line),
        long=long,
        shared=shared,
        moment=[column for column in keys if column in shared],
        point=point,
        parts=parts,
        places={name: len(shared) + index * len(parts) for index, name in enumerate(names)},
    )


def _point(cells: list[str], columns: list[int]) -> str:
    return "".join(column_key(cells[column].removesuffix(".0")) for column in columns)
