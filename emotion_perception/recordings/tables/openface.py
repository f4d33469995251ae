"""The CSV of OpenFace 0.x to 2.x or of Py-Feat: 68 points in millimetres, or else in pixels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame
from emotion_perception.points.layouts import FACE_68
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.rows import Convention, Observation, gather
from emotion_perception.recordings.tables.delimited import (
    Table,
    column_key,
    find_table,
)
from emotion_perception.recordings.tables.row_index import RowIndex

_COUNT = len(FACE_68.points)


def open_file(path: Path, options: ReadOptions) -> Recording | None:
    """Open the file if it has OpenFace's columns."""
    table = find_table(path, lambda keys: {"x0", "y0", "x67", "y67"} <= set(keys))
    if table is None or "x68" in table.keys:
        return None
    return Recording(path, "openface", ("face",), partial(_frames, table, options))


def _frames(table: Table, options: ReadOptions) -> Iterator[Frame]:
    columns = _point_columns(table)
    # OpenFace numbers its frames from 1, and Py-Feat, which has no `success`, from 0.
    index = RowIndex(table, min(columns), options, first_frame=int("success" in table.keys))
    return gather(index.one_row_each(_observations(table, index, columns, options)))


def _point_columns(table: Table) -> list[int]:
    # x_0 is in pixels and X_0 in millimetres, so here letter case counts: it is that of Z_0.
    lower = "z0" in table.keys and table.header[table.keys["z0"]].islower()
    named = ((index, name) for index, name in enumerate(table.header) if name.islower() == lower)
    places = table.keys | {column_key(name): index for index, name in named}
    axes = "xyz" if "z0" in places else "xy"
    try:
        return [places[f"{axis}{point}"] for point in range(_COUNT) for axis in axes]
    except KeyError as error:
        raise InputError(f"OpenFace's column {error} is missing") from None


def _observations(
    table: Table, index: RowIndex, columns: list[int], options: ReadOptions
) -> Iterator[Observation]:
    convention = Convention.of(FACE_68, "mm" if len(columns) == 3 * _COUNT else "px", options)
    success, confidence = table.column("success"), table.column("confidence", "FaceScore")
    for block, stamps_ns, ids in index.blocks():
        positions = table.numbers(block, columns).reshape(len(block), _COUNT, -1)
        if success is not None:
            positions[table.numbers(block, [success])[:, 0] == 0] = np.nan
        confidences = None
        if confidence is not None:
            confidences = np.nan_to_num(table.numbers(block, [confidence]), nan=1).clip(0, 1)
            confidences = confidences.repeat(_COUNT, axis=1)
        yield from convention.observations(stamps_ns, positions, ids, confidences)
