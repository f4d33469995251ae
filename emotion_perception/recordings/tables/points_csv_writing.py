"""Write frames as a points CSV that reads back unchanged."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from emotion_perception.points.frames import NS_PER_S, Frame, Points, TrackedPoints
from emotion_perception.points.layouts import Layout
from emotion_perception.recordings.recording import parse_axes
from emotion_perception.recordings.tables.delimited import column_key, text_cell
from emotion_perception.recordings.tables.points_csv import (
    OWN_COLUMNS,
    VECTOR_COLUMNS,
    own_convention,
)


class _CsvHeader:
    """The columns so far. Layouts that spell a point alike share its columns."""

    def __init__(self) -> None:
        self.names = list(OWN_COLUMNS)
        self._by_key: dict[str, int] = {}
        self._places: dict[tuple[str, ...], list[int]] = {}

    def fill(self, row: list[str], names: tuple[str, ...], values: Points | None) -> None:
        """Put the values in the first of these columns, adding those that are new."""
        if values is None:
            return
        if (names := names[: values.size]) not in self._places:
            self._places[names] = [self._place(name) for name in names]
        row += [""] * (len(self.names) - len(row))
        # NumPy writes the fewest digits that give the same float32 back.
        texts = values.astype(np.float32).astype(str).ravel().tolist()
        for place, text in zip(self._places[names], texts, strict=True):
            row[place] = "" if text == "nan" else text

    def _place(self, name: str) -> int:
        place = self._by_key.setdefault(column_key(name), len(self.names))
        if place == len(self.names):
            self.names.append(name)
        return place


def write_frames(path: Path, frames: Iterable[Frame]) -> None:
    """Write a row for each person, and one for each frame with nobody."""
    header = _CsvHeader()
    # The header is known only at the end, so the rows wait on disk.
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", newline="", dir=path.parent) as waiting,
        path.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(waiting).writerows(_rows(frames, header))
        waiting.seek(0)
        writer, width = csv.writer(file), len(header.names)
        writer.writerow(header.names)
        writer.writerows(row + [""] * (width - len(row)) for row in csv.reader(waiting))


def _rows(frames: Iterable[Frame], header: _CsvHeader) -> Iterator[list[str]]:
    for number, frame in enumerate(frames):
        seconds, nanoseconds = divmod(frame.stamp_ns, NS_PER_S)
        time = f"{seconds}.{nanoseconds:09d}".rstrip("0").rstrip(".")
        shared = [text_cell(frame.frame_id), str(number), "1" if frame.end_of_stream else ""]
        for person in frame.people:
            layout = person.layout
            row = [time, text_cell(person.id), frame.modality, layout.name, person.space, *shared]
            header.fill(row, _columns(layout, "x", "y", "z"), _in_own_axes(person))
            header.fill(row, _columns(layout, "confidence"), person.confidences)
            for name, columns in VECTOR_COLUMNS.items():
                header.fill(row, columns, getattr(frame if name == "up" else person, name))
            yield row
        if not frame.people:
            row = [time, "", frame.modality, "", "", *shared]
            header.fill(row, VECTOR_COLUMNS["up"], frame.up)
            yield row


@cache
def _columns(layout: Layout, *parts: str) -> tuple[str, ...]:
    return tuple(f"{point}_{part}" for point in layout.points for part in parts)


def _in_own_axes(person: TrackedPoints) -> Points:
    order, signs = parse_axes(own_convention(person.layout, person.space).axes)
    positions = np.empty_like(person.positions)
    positions[:, order] = person.positions * np.array(signs, dtype=np.float32)
    return positions + np.float32(0)  # No "-0.0".
