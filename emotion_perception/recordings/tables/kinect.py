"""The tables that Kinect recorders write: PRECOG's, and Qualisys-style TSV."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.layouts import KINECT_V1, KINECT_V2
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.rows import (
    Convention,
    Observation,
    at_rate,
    even_stamps,
    gather,
)
from emotion_perception.recordings.tables.delimited import Line, Table, column_key, find_table

_PRECOG_FPS = 30.0
_PRECOG_KEYS = [column_key(name) for name in KINECT_V1.points]

_QUALISYS_MARKERS = (
    *("spine_base", "spine", "neck", "head"),
    *(
        f"{side}_{part}"
        for limb in (("shoulder", "elbow", "wrist", "hand"), ("hip", "knee", "ankle", "foot"))
        for side in ("left", "right")
        for part in limb
    ),
    *("spine_shoulder", "left_fingertip", "left_thumb", "right_fingertip", "right_thumb"),
)
"""In the order of `KINECT_V2`."""

_LONGEST_HOLD_NS = NS_PER_S // 5


def open_file(path: Path, options: ReadOptions) -> Recording | None:
    """Open the file if it is one of these tables."""
    table = find_table(path, lambda keys: _format(keys) is not None)
    if table is None:
        return None
    name = str(_format([column_key(cell) for cell in table.header]))
    return Recording(path, name, ("body",), partial(_frames, name, table, options))


def _format(keys: list[str]) -> str | None:
    if keys[: len(_PRECOG_KEYS)] == _PRECOG_KEYS:
        return "precog"
    if {"time", "spinebasex", "leftfingertipx"} <= set(keys):
        return "qualisys_tsv"
    return None


def _frames(name: str, table: Table, options: ReadOptions) -> Iterator[Frame]:
    read = {"precog": _precog, "qualisys_tsv": _qualisys}[name]
    frames = gather(read(table, options))
    return frames if name == "precog" else at_rate(table.path, frames, options.fps)


def _precog(table: Table, options: ReadOptions) -> Iterator[Observation]:
    """Each cell is "x y z". An unnamed last one is the action."""
    convention = Convention.of(KINECT_V1, "m", options)
    names = [f"{point} {axis}" for point in KINECT_V1.points for axis in "xyz"]
    coordinates = replace(table, header=names)
    done = 0
    for block in replace(table, header=[*table.header, ""]).blocks(0):
        values = coordinates.numbers([_split_points(row) for row in block], range(len(names)))
        stamps = even_stamps(range(done, done + len(block)), options.fps or _PRECOG_FPS)
        yield from convention.observations(stamps, values.reshape(len(block), -1, 3))
        done += len(block)


def _split_points(row: Line) -> Line:
    line, cells = row
    points = [cell.split() or [""] * 3 for cell in cells[: len(_PRECOG_KEYS)]]
    if set(map(len, points)) != {3}:
        raise InputError(f"line {line}: each joint needs three numbers, x y z")
    return line, [value for point in points for value in point]


def _qualisys(table: Table, options: ReadOptions) -> Iterator[Observation]:
    """A Kinect v2 in millimetres, with each frame repeated to fill a faster clock."""
    convention = Convention.of(KINECT_V2, "mm", options)
    try:
        columns = [table.keys[column_key(m + axis)] for m in _QUALISYS_MARKERS for axis in "xyz"]
    except KeyError as error:
        raise InputError(f"the Kinect v2 column {error} is missing") from None
    held, held_since_ns = b"", 0
    for block in table.blocks(min(columns)):
        positions = table.numbers(block, columns).reshape(len(block), -1, 3)
        stamps = table.stamps(block, table.keys["time"], NS_PER_S)
        for moment, person in convention.observations(stamps, positions):
            # Repeats would read as a person who stops and jerks 30 times a second.
            pose = person.positions.tobytes() if person else b""
            if not pose or pose != held or moment.stamp_ns - held_since_ns >= _LONGEST_HOLD_NS:
                held, held_since_ns = pose, moment.stamp_ns
                yield moment, person
