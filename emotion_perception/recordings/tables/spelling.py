"""Rename the columns of other programs' tables to ours: `<point>_x`, `<point>_confidence`."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from emotion_perception.points.layouts import (
    BLAZEPOSE,
    BODY_25,
    FACE_MESH,
    LAYOUTS,
    Layout,
    layouts_with,
)
from emotion_perception.recordings.tables.delimited import Table, column_key

CONFIDENCE_NAMES = (
    *("confidence", "visibility", "conf", "score", "likelihood", "vis", "v", "c"),
    *("probability", "prob", "p", "s", "presence"),
)
"""Of a point's several such columns, the first here is used."""
STATE_NAMES = ("state", "trackingstate")
PARTS = ("x", "y", "z", *CONFIDENCE_NAMES, *STATE_NAMES)

_PART = "|".join(sorted(PARTS, key=len, reverse=True))
_FILLER = "(?:poselandmark|pose|body|keypoint|kpt?|jointtype|joint)?"
_BODY_POINT = "|".join(
    sorted(
        {column_key(p) for x in LAYOUTS.values() if x.modality == "body" for p in x.points},
        key=len,
        reverse=True,
    )
)
_NAMED = (
    re.compile(f"{_FILLER}(?P<point>{_BODY_POINT})(?:position|pos)?(?P<part>{_PART})"),
    re.compile(f"(?P<part>{_PART}){_FILLER}(?P<point>{_BODY_POINT})"),
)
_NUMBERED = (
    re.compile(rf"(?P<group>[a-z]*)(?P<number>\d{{1,4}})(?P<part>{_PART})"),
    re.compile(rf"(?P<group>[a-z]*?)(?P<part>{_PART})(?P<number>\d{{1,4}})"),
    re.compile(r"(?P<part>[xyz])(?P<group>[a-z]+)(?P<number>\d{1,4})"),
)
_BESIDE = re.compile(rf"{_FILLER}(?P<point>{_BODY_POINT}|[a-z]*\d+).+")


class Respelled(NamedTuple):
    table: Table
    by_number: frozenset[Layout]
    """The layouts that only their number of points suggests."""
    unknown: list[str]
    """The columns that start like a point's, and end in no way that we know."""


def respelled(table: Table, layout: Layout | None = None) -> Respelled:
    """Read `X_NOSE`, `PoseLandmark.NOSE_x`, `x0` or `kp_0_x` as `nose_x`."""
    keys = [column_key(name) for name in table.header]
    header, understood, points = list(table.header), set(), set()
    groups: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
    for column, key in enumerate(keys):
        if match := _first_match(_NAMED, key):
            understood.add(column)
            points.add(match["point"])
            if key != match["point"] + match["part"]:
                header[column] = f"{match['point']}_{match['part']}"
        elif match := _first_match(_NUMBERED, key):
            groups[match["group"]].append((column, int(match["number"]), match["part"]))
    by_number: list[Layout] = []
    for group, columns in groups.items():
        numbers = {number for _, number, part in columns if part == "x"}
        points |= {f"{group}{number}" for number in numbers}
        understood |= {column for column, _, _ in columns}
        found = _layouts(numbers, "z" in (part for _, _, part in columns), layout)
        # MediaPipe's world landmarks may follow those in the image. The first are read.
        if not found or {x.modality for x in found} & {x.modality for x in by_number}:
            continue
        names = dict(enumerate((point for x in found for point in x.points), min(numbers)))
        by_number += [x for x in found if x.points[0] != f"{group}0"]
        for column, number, part in columns:
            if number in names:
                header[column] = f"{names[number]}_{part}"
    unknown = [
        table.header[column].strip()
        for column, key in enumerate(keys)
        if column not in understood and (m := _BESIDE.fullmatch(key)) and m["point"] in points
    ]
    return Respelled(replace(table, header=header), frozenset(by_number), unknown)


def _first_match(patterns: tuple[re.Pattern[str], ...], key: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(key) for pattern in patterns)), None)


def _layouts(numbers: set[int], has_z: bool, asked: Layout | None) -> list[Layout]:
    """The layouts of points that are numbered from 0 or 1, with none left out."""
    if not numbers or min(numbers) > 1 or max(numbers) - min(numbers) + 1 != len(numbers):
        return []
    if asked:
        return [asked] if len(asked.points) == len(numbers) else []
    if len(numbers) == len(BLAZEPOSE.points) + len(FACE_MESH.points):
        return [BLAZEPOSE, FACE_MESH]
    found = layouts_with(len(numbers))
    return [BODY_25] if BODY_25 in found and not has_z else found[:1]
