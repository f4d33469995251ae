"""OpenFace's CSV, from versions 0.x to 2.x: 68 points in millimetres, or else in pixels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.frames import NS_PER_S, Frame, Points
from emotion_perception.points.layouts import FACE_68
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.rows import Convention, Observation, even_stamps, gather
from emotion_perception.recordings.tables.delimited import (
    Line,
    Table,
    cell_text,
    column_key,
    find_table,
)

_COUNT = len(FACE_68.points)


def open_file(path: Path, options: ReadOptions) -> Recording | None:
    """Open the file if it has OpenFace's columns."""
    table = find_table(path, lambda keys: {"x0", "y0", "x67", "y67"} <= set(keys))
    if table is None or "x68" in table.keys:
        return None
    return Recording(path, "openface", ("face",), partial(_frames, table, options))


def _frames(table: Table, options: ReadOptions) -> Iterator[Frame]:
    return gather(_observations(table, options))


def _observations(table: Table, options: ReadOptions) -> Iterator[Observation]:
    # x_0 is in pixels and X_0 in millimetres, so here letter case counts.
    places = table.keys | {
        column_key(name): index for index, name in enumerate(table.header) if not name.islower()
    }
    axes = "xyz" if "z0" in places else "xy"
    try:
        columns = [places[f"{axis}{point}"] for point in range(_COUNT) for axis in axes]
    except KeyError as error:
        raise InputError(f"OpenFace's column {error} is missing") from None
    convention = Convention.of(FACE_68, "mm" if "z" in axes else "px", options)
    time, face = table.column("timestamp", "time"), table.column("face_id", "face")
    success, confidence = table.column("success"), table.column("confidence")
    done = 0
    for block in table.blocks(min(columns)):
        if not done and time is not None and _has_no_times(table, block, time):
            time = None
        positions = table.numbers(block, columns).reshape(len(block), _COUNT, len(axes))
        if success is not None:
            positions[table.numbers(block, [success])[:, 0] == 0] = np.nan
        confidences = None
        if confidence is not None:
            confidences = np.nan_to_num(table.numbers(block, [confidence]), nan=1).clip(0, 1)
            confidences = confidences.repeat(_COUNT, axis=1)
        ids = None if face is None else [cell_text(cells[face]) or "0" for _, cells in block]
        if time is None:
            stamps = even_stamps(_frame_numbers(table, block, done), options.fps)
        else:
            stamps = table.stamps(block, time, NS_PER_S)
        yield from convention.observations(stamps, positions, ids, confidences)
        done += len(block)


def _has_no_times(table: Table, block: list[Line], time: int) -> bool:
    """A folder of images gives every frame the time 0."""
    several_frames = bool(np.ptp(_frame_numbers(table, block, 0)))
    return several_frames and not table.numbers(block, [time]).any()


def _frame_numbers(table: Table, block: list[Line], done: int) -> Points:
    frame = table.column("frame")
    if frame is not None:
        return table.numbers(block, [frame])[:, 0] - 1
    if table.column("face") is not None:
        return np.zeros(len(block), dtype=np.float32)  # The faces of one still image.
    return np.arange(done, done + len(block), dtype=np.float32)
