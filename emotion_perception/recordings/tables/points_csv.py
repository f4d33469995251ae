"""The points CSV: `time`, optional `person`, then `<point>_x <point>_y <point>_z`."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_EMBEDDING_SIZE, MAX_PEOPLE
from emotion_perception.points.frames import NS_PER_S, Frame, Points, TrackedPoints
from emotion_perception.points.layouts import LAYOUTS, Layout, find_layout
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.recordings.inference import infer_convention
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.rows import (
    Convention,
    Moment,
    Observation,
    apply_states,
    at_rate,
    gather,
)
from emotion_perception.recordings.tables.delimited import (
    Line,
    Table,
    cell_text,
    column_key,
    find_table,
)
from emotion_perception.recordings.tables.long_form import find_long_table
from emotion_perception.recordings.tables.row_index import RowIndex
from emotion_perception.recordings.tables.spelling import CONFIDENCE_NAMES, STATE_NAMES, respelled

logger = logging.getLogger(__name__)

OWN_COLUMNS = (
    "time",
    "person",
    "modality",
    "layout",
    "space",
    "frame_id",
    "frame",
    "end_of_stream",
)
"""What we write before the points, so that nothing needs to be inferred."""

VECTOR_COLUMNS = {
    "embedding": tuple(f"embedding_{index}" for index in range(MAX_EMBEDDING_SIZE)),
    "box": ("box_xmin", "box_ymin", "box_xmax", "box_ymax"),
    "head": ("head_position_x", "head_position_y", "head_position_z"),
    "up": ("up_x", "up_y", "up_z"),
}
"""The columns of the optional fields of `TrackedPoints` and `Frame`, which are in optical axes."""

_MIN_POINTS = 4
_PERCENT_FROM = 10
_UNITS = {"metric": "m", "relative": "relative", "image": "px"}


@dataclass(frozen=True)
class _Columns:
    """Where a table keeps one layout's points."""

    table: Table
    layout: Layout

    def find(self, *suffixes: str) -> dict[int, int]:
        """The column of each point that has one."""
        found = (self.table.column(*(f"{p}_{s}" for s in suffixes)) for p in self.layout.points)
        return {point: column for point, column in enumerate(found) if column is not None}

    def read(self, block: list[Line], *columns: dict[int, int]) -> Points:
        """Read (rows, points, len(columns)), with NaN for the points that have no columns."""
        points = list(columns[0])
        numbers = self.table.numbers(block, [part[point] for point in points for part in columns])
        values = np.full((len(block), len(self.layout.points), len(columns)), np.nan, np.float32)
        values[:, points] = numbers.reshape(len(block), len(points), len(columns))
        return values


class _PointColumns:
    """Reads one layout's people from a table's rows."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self._columns = columns = _Columns(table, layout)
        x, y, z = (columns.find(axis) for axis in "xyz")
        self._axes = (x, y, z) if z else (x, y)
        if not x:
            raise InputError(f"no column names a point of {layout.name}, as {layout.points[0]}_x")
        for axis, found in zip("xyz", self._axes, strict=False):
            if lacking := (x.keys() | y.keys() | z.keys()) - found.keys():
                raise InputError(f"the column {layout.points[min(lacking)]}_{axis} is missing")
        self._confidences = columns.find(*CONFIDENCE_NAMES)
        self._states = columns.find(*STATE_NAMES)
        self.first_column = min(x.values())

    def positions(self, block: list[Line]) -> Points:
        return self._columns.read(block, *self._axes)

    def people(
        self, block: list[Line], ids: list[str], convention: Convention
    ) -> list[TrackedPoints | None]:
        positions, confidences = self.positions(block), None
        if self._confidences:
            confidences = self._columns.read(block, self._confidences)[..., 0]
            confidences /= 100 if (confidences > _PERCENT_FROM).any() else 1
        elif self._states:
            confidences = apply_states(positions, self._columns.read(block, self._states)[..., 0])
        people = convention.people(positions, ids, confidences)
        for person in people:
            if person and person.confidences is not None:
                blank = np.isnan(person.confidences)
                person.confidences[blank] = 1
                person.confidences = None if blank.all() else person.confidences
        return people


def own_convention(layout: Layout, space: str) -> Convention:
    """How we write points: in the sensor's own axes, and with nothing left to interpret."""
    if space not in _UNITS:
        raise InputError(f"unknown space {space[:40]!r}: choose {', '.join(_UNITS)}")
    axes = "x,y,z" if space == "image" else layout.axes
    return Convention(layout, _UNITS[space], axes, zero_is_missing=False)


def open_file(path: Path, options: ReadOptions) -> Recording | None:
    """Open a points CSV: one that we wrote, or a user's."""
    table = find_table(path, _is_header) or find_long_table(path)
    if table is None:
        return None
    if _is_own(list(table.keys)):
        kinds = {_own_cells(table, row)["modality"] for row in islice(table.rows(), 100)}
        kinds |= {layout.modality for layout in LAYOUTS.values() if _matches(table, layout)}
        modalities = tuple(modality for modality in MODALITIES if modality in kinds)
        return Recording(path, "points_csv", modalities, partial(_frames, table, None, options))
    asked = LAYOUTS.get(options.layout)
    table, by_number, unknown = respelled(table, asked)
    if unknown:
        shown = ", ".join(name[:40] for name in unknown[:4]) + ", ..." * (len(unknown) > 4)
        logger.warning("%s: these columns are not understood, and not used: %s", path, shown)
    if not (layouts := [asked] if asked else _identify(table)):
        raise InputError("its points are those of no layout that we know, by name or by number")
    options = _with_image_size(table, options)
    conventions: list[Convention] = []
    for layout in layouts:
        track = _PointColumns(table, layout)
        blocks = map(track.positions, table.blocks(track.first_column, quiet=True))
        guessed = layout in by_number and not asked
        conventions.append(infer_convention(layout, blocks, options, check_shape=guessed))
    modalities = tuple(layout.modality for layout in layouts)
    return Recording(path, "points_csv", modalities, partial(_frames, table, conventions, options))


def _with_image_size(table: Table, options: ReadOptions) -> ReadOptions:
    columns = [
        table.column(*(f"{kind}_{side}" for kind in ("image", "img", "frame", "video")))
        for side in ("width", "height")
    ]
    found = [column for column in columns if column is not None]
    if options.image_size or len(found) < 2:
        return options
    sizes = (size for b in table.blocks(0, quiet=True) for size in table.numbers(b, found))
    size = next((size for size in sizes if ((size >= 1) & (size < 10**5)).all()), None)
    return options if size is None else replace(options, image_size="{:.0f}x{:.0f}".format(*size))


def _frames(
    table: Table, conventions: list[Convention] | None, options: ReadOptions
) -> Iterator[Frame]:
    if not conventions:
        return at_rate(table.path, gather(_own_rows(table)), options.fps)
    tracks = [_PointColumns(table, convention.layout) for convention in conventions]
    index = RowIndex(table, min(track.first_column for track in tracks), options)
    return gather(index.one_row_each(_users_rows(index, tracks, conventions)))


@cache
def _x_keys(layout: Layout) -> frozenset[str]:
    return frozenset(column_key(f"{point}_x") for point in layout.points)


def _is_own(keys: list[str]) -> bool:
    return {"time", "modality", "layout", "space"} <= set(keys)


def _is_header(keys: list[str]) -> bool:
    if _is_own(keys) or len(keys) < 2 * _MIN_POINTS:
        return _is_own(keys)
    table = respelled(Table(Path(), ",", keys, 1)).table
    return any(_matches(table, layout) for layout in LAYOUTS.values())


def _matches(table: Table, layout: Layout) -> int:
    count = len(_x_keys(layout).intersection(table.keys))
    return count if count >= _MIN_POINTS else 0


def _identify(table: Table) -> list[Layout]:
    """For each modality, the layout that names most of the columns, and spells them best."""
    typed = {name.strip()[:-2] for name in table.header}
    folded = {name.lower() for name in typed}

    def fit(layout: Layout) -> tuple[int, ...]:
        count = _matches(table, layout)
        alike = sum(point.lower() in folded for point in layout.points)
        return count, count == len(layout.points), alike, len(typed.intersection(layout.points))

    found = []
    for modality in MODALITIES:
        fits = {layout: fit(layout) for layout in LAYOUTS.values() if layout.modality == modality}
        best = [
            layout for layout, score in fits.items() if score[0] and score == max(fits.values())
        ]
        if len({layout.axes for layout in best}) > 1:
            names = " or ".join(layout.name for layout in best)
            raise InputError(f"the columns could be those of {names}: say which with --layout")
        found += best[:1]
    return found


def _users_rows(
    index: RowIndex, tracks: list[_PointColumns], conventions: list[Convention]
) -> Iterator[Observation]:
    """Each row holds one person's body, face, or both."""
    faces: list[Observation] = []
    for block, stamps_ns, ids in index.blocks():
        people = [t.people(block, ids, c) for t, c in zip(tracks, conventions, strict=True)]
        for stamp_ns, first, *others in zip(stamps_ns, *people, strict=True):
            # The faces of one moment follow all of its bodies.
            if faces and (faces[0][0].stamp_ns != stamp_ns or len(faces) > MAX_PEOPLE):
                yield from faces
                faces = []
            yield Moment(conventions[0].layout.modality, stamp_ns), first
            faces += [(Moment("face", stamp_ns), face) for face in others]
    yield from faces


def _own_cells(table: Table, row: Line) -> dict[str, str]:
    cells = row[1]
    places = ((name, table.keys.get(column_key(name), len(cells))) for name in OWN_COLUMNS)
    return {name: cell_text(cells[i]) if i < len(cells) else "" for name, i in places}


def _own_rows(table: Table) -> Iterator[Observation]:
    """Each row holds one body, one face, or nobody, and says which."""
    find_track = cache(partial(_PointColumns, table))
    for block in table.blocks(len(OWN_COLUMNS)):
        rows = [_own_cells(table, row) for row in block]
        kinds = defaultdict(list)
        for index, row in enumerate(rows):
            if row["layout"] or row["space"]:
                kinds[row["layout"], row["space"]].append(index)
        people: dict[int, TrackedPoints | None] = {}
        for (name, space), indices in kinds.items():
            layout = find_layout(name)
            lines, ids = [block[i] for i in indices], [rows[i]["person"] for i in indices]
            found = find_track(layout).people(lines, ids, own_convention(layout, space))
            people.update(zip(indices, found, strict=True))
        stamps = table.stamps(block, table.keys["time"], NS_PER_S)
        vectors = {name: _vectors(table, block, names) for name, names in VECTOR_COLUMNS.items()}
        ups = vectors.pop("up")
        for index, (row, stamp_ns) in enumerate(zip(rows, stamps, strict=True)):
            modality = _modality(row["modality"], block[index][0])
            ended = row["end_of_stream"].lower() in ("1", "true")
            up = tuple(ups.get(index, ()))
            person = people.get(index)
            fields = {name: found[index] for name, found in vectors.items() if index in found}
            yield (
                Moment(modality, stamp_ns, row["frame"], row["frame_id"], ended, up),
                replace(person, **fields) if person and fields else person,
            )


def _vectors(table: Table, block: list[Line], names: tuple[str, ...]) -> dict[int, Any]:
    """The numbers in these columns, by the index of each row that has some."""
    columns = [column for column in map(table.column, names) if column is not None]
    rows = table.numbers(block, columns) if columns else ()
    return {i: row[given] for i, row in enumerate(rows) if (given := ~np.isnan(row)).any()}


def _modality(text: str, line: int) -> Modality:
    if text not in MODALITIES:
        raise InputError(f"line {line}: modality must be body or face, not {text[:40]!r}")
    return text
