"""TRC, as Motion Analysis, OpenSim, OpenCap and Pose2Sim write it: a table under five lines.

trc-data-reader 0.4 splits rows at any white space, so a hidden marker shifts all that follow it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Points
from emotion_perception.recordings.markers.marker_sets import find_subjects, marker_frames
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.tables.delimited import Table, find_table
from emotion_perception.recordings.tables.row_index import RowIndex

_AXIS = re.compile(r"\s*[xyz]\d*\s*", re.IGNORECASE)


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a .trc file."""
    table = find_table(path, lambda keys: keys[:2] == ["frame", "time"])
    if table is None:
        raise InputError("this is not TRC: no line starts with Frame# and Time, between tabs")
    labels = [name.strip() for name in table.header[2:] if name.strip()]
    find_subjects(labels)
    header = ["frame", "Time (s)", *(f"{label} {axis}" for label in labels for axis in "XYZ")]
    table = replace(table, header=header)
    below = takewhile(lambda row: any(map(_AXIS.fullmatch, row[1])), islice(table.rows(), 1))
    table = replace(table, header_line=next(below, (table.header_line,))[0], ragged=True)
    blocks = partial(_blocks, table, options)
    return Recording(path, "trc", ("body",), partial(marker_frames, labels, blocks, options))


def _blocks(table: Table, options: ReadOptions) -> Iterator[tuple[list[int], Points]]:
    for block, stamps_ns, _ in RowIndex(table, 2, options, first_frame=1).blocks():
        values = table.numbers(block, range(2, len(table.header)))
        yield stamps_ns, values.reshape(len(block), -1, 3)
