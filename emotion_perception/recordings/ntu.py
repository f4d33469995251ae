"""NTU RGB+D's .skeleton files: a Kinect v2's bodies, as nested counts and lines of numbers."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.points.frames import Frame, TrackedPoints
from emotion_perception.points.layouts import KINECT_V2
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.rows import (
    Convention,
    Moment,
    Observation,
    apply_states,
    even_stamps,
    gather,
)
from emotion_perception.recordings.tables.delimited import Line, text_lines

logger = logging.getLogger(__name__)

_FPS = 30.0
_JOINTS = len(KINECT_V2.points)
_BODY_FIELDS, _JOINT_FIELDS = 10, 12
"""A body's line starts with its id. A joint's starts with x y z, and ends with its state."""


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a .skeleton file."""
    return Recording(path, "ntu_skeleton", ("body",), partial(_frames, path, options))


def _frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    return gather(_observations(path, options))


def _observations(path: Path, options: ReadOptions) -> Iterator[Observation]:
    convention = Convention.of(KINECT_V2, "m", options)
    numbered = enumerate(map(str.split, text_lines(path)), start=1)
    lines = (line for line in numbered if line[1])
    stated = done = 0
    try:
        stated = _count(lines, "frames", 10**9)
        for done in range(stated):
            bodies = [_body(lines, convention) for _ in range(_count(lines, "bodies", MAX_PEOPLE))]
            moment = Moment("body", even_stamps([done], options.fps or _FPS)[0])
            yield from ((moment, body) for body in bodies or [None])
    except EOFError:
        logger.warning("%s: cut short after %d of its %d frames", path, done, stated)
    if more := next(lines, None):
        raise InputError(f"line {more[0]} follows the {stated} frames that the first line states")


def _take(lines: Iterator[Line], fields: int, what: str) -> Line:
    if (line := next(lines, None)) is None or (len(line[1]) < fields and not next(lines, None)):
        raise EOFError
    if len(line[1]) != fields:
        raise InputError(f"line {line[0]} should be {what}, but has {len(line[1])} values")
    return line


def _count(lines: Iterator[Line], what: str, most: int) -> int:
    line, (word,) = _take(lines, 1, f"the number of {what}")
    if not (word.isdecimal() and len(word) < 12 and int(word) <= most):
        raise InputError(f"line {line} should be the number of {what}, not {word[:40]!r}")
    return int(word)


def _body(lines: Iterator[Line], convention: Convention) -> TrackedPoints | None:
    line, (body_id, *_) = _take(lines, _BODY_FIELDS, f"a body's {_BODY_FIELDS} values")
    if (count := _count(lines, "joints", 1000)) != _JOINTS:
        raise InputError(f"the body on line {line} has {count} joints, not {_JOINTS}")
    what = f"a joint's {_JOINT_FIELDS} values"
    joints = [_take(lines, _JOINT_FIELDS, what)[1] for _ in range(_JOINTS)]
    try:
        with np.errstate(over="ignore"):
            values = np.array([[(*words[:3], words[-1]) for words in joints]], np.float32)
    except ValueError as error:
        raise InputError(f"the body on line {line} has a bad number: {error!s:.100}") from None
    confidences = apply_states(values[..., :3], values[..., 3])
    return convention.people(values[..., :3], [body_id], confidences)[0]
