"""A Kinect's joints in rows of bare numbers, as in MSRC-12, UTKinect and Labanotation Suite."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, islice, pairwise
from pathlib import Path

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.points.frames import Frame, Points, TrackedPoints
from emotion_perception.points.layouts import KINECT_V1, KINECT_V2, Layout
from emotion_perception.recordings.identities import IdMatcher, apart
from emotion_perception.recordings.inference import infer_convention
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.rows import Convention, Observation, apply_states, gather
from emotion_perception.recordings.tables.delimited import Line, Table, find_table
from emotion_perception.recordings.tables.row_index import RowIndex

_KINECT_FPS = 30.0
_PARTS = ("x", "y", "z", "state")
_BY_WIDTH = {
    1 + parts * len(layout.points): (layout, parts)
    for layout in (KINECT_V1, KINECT_V2)
    for parts in (3, 4)
}
_NUMBER_KEY = re.compile(r"\d+(e\d+)?|nan|")
_LONGEST_SKIP = 8
"""Whole numbers that usually rise by no more than this count frames, and are no times."""


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a file whose rows are a time or a frame's number, then x y z [state] per joint."""
    if (table := find_table(path, _is_row, ",;\t| ")) is None:
        raise InputError(
            "found no header that we know: a points CSV has time, then columns named after a "
            "layout's points, such as HipCenter_x, ELBOW_LEFT_y or landmark30_z, or numbered"
        )
    layout, parts = _BY_WIDTH[_width(table.header)]
    names = [f"{point} {part}" for point in layout.points for part in _PARTS[:parts]]
    table = replace(table, header=["time", *names], header_line=table.header_line - 1)
    if numbers := _frame_numbers(table):
        table = replace(table, header=["frame", *names])
        # UTKinect counts each of the sensor's frames twice: its numbers are all even.
        per_frame = 1 if any(number % 2 for number in numbers) else 2
        options = replace(options, fps=per_frame * (options.fps or _KINECT_FPS))
    if parts == 4:
        convention = Convention.of(layout, "m", options)
    else:
        # Other data sets have as many joints, in other orders.
        blocks = (values[..., :3] for values in _values(table, layout))
        convention = infer_convention(layout, blocks, options, check_shape=not options.layout)
    return Recording(path, "kinect_csv", ("body",), partial(_frames, table, convention, options))


def _width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _is_row(keys: list[str]) -> bool:
    _, parts = _BY_WIDTH.get(_width(keys), (None, 0))
    states = keys[4::4] if parts == 4 else []
    has_states = all(key.strip("0") in ("", "1", "2") for key in states)
    return bool(parts) and has_states and all(map(_NUMBER_KEY.fullmatch, keys[1:]))


def _frame_numbers(table: Table) -> list[float]:
    """The first rows' first cells, unless they are times."""
    firsts = [(line, cells[0]) for line, cells in islice(table.rows(), 64)]
    if any(":" in cell for _, cell in firsts):
        return []
    numbers = [table.number(cell, line, "the first column") for line, cell in firsts]
    steps = [b - a for a, b in pairwise(numbers)] or [np.inf]
    counts = all(n.is_integer() for n in numbers) and np.median(steps) <= _LONGEST_SKIP
    return numbers if counts else []


def _values(table: Table, layout: Layout) -> Iterator[Points]:
    return (_joints(table, block, layout) for block in table.blocks(1, quiet=True))


def _joints(table: Table, block: list[Line], layout: Layout) -> Points:
    """(rows, joints, 3 or 4): x, y, z and perhaps the state."""
    values = table.numbers(block, range(1, len(table.header)))
    return values.reshape(len(block), len(layout.points), -1)


def _frames(table: Table, convention: Convention, options: ReadOptions) -> Iterator[Frame]:
    index = RowIndex(table, 1, options)
    rows = _observations(table, index, convention)
    return gather(_with_ids(rows) if table.header[0] == "frame" else index.one_row_each(rows))


def _with_ids(rows: Iterator[Observation]) -> Iterator[Observation]:
    """UTKinect has two rows for some frames: of one person twice, or of a passer-by too."""
    matcher = IdMatcher()
    for moment, group in groupby(rows, key=lambda row: row[0]):
        people: list[TrackedPoints] = []
        for _, person in islice(group, MAX_PEOPLE):
            if person and all(apart(person, other) for other in people):
                people.append(person)
        ids = matcher.ids(moment.stamp_ns, [person.positions for person in people])
        yield moment, None
        yield from ((moment, replace(p, id=name)) for p, name in zip(people, ids, strict=True))


def _observations(table: Table, index: RowIndex, convention: Convention) -> Iterator[Observation]:
    # MSRC-12 writes 1 for every joint that it has. To the SDK, 1 is a guess and 2 is tracked.
    states = (values[..., 3] for values in _values(table, convention.layout))
    has_states = table.header[4].endswith("state")
    is_sdks = has_states and next((each.max() > 1 for each in states if each.any()), False)
    for block, stamps_ns, _ in index.blocks():
        values = _joints(table, block, convention.layout)
        confidences = None
        if has_states:
            confidences = apply_states(values[..., :3], values[..., 3] * (1 if is_sdks else 2))
        yield from convention.observations(stamps_ns, values[..., :3], confidences=confidences)
