"""BVH motion capture: a hierarchy of joints, then their channels' values for each frame."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame
from emotion_perception.points.layouts import BVH
from emotion_perception.points.names import BODY_POINTS, JOINT
from emotion_perception.recordings.bvh_rig import Blend, Joint, find_points
from emotion_perception.recordings.inference import require_upright
from emotion_perception.recordings.recording import MAX_FPS, ReadOptions, Recording
from emotion_perception.recordings.rows import (
    Convention,
    Observation,
    even_stamps,
    gather,
    rate_to_use,
)

logger = logging.getLogger(__name__)

Floats = NDArray[np.float64]

_Y_UP, _Z_UP = "x,-y,-z", "x,-z,y"
_MAX_HEADER_LINES = 20_000
_MAX_DEPTH = 100
_BLOCK_FRAMES = 1024
_WINDOWS_NAN = re.compile(r"-?(1\.#\w+|nan\(\w*\))")
_FRAME_TIME = re.compile(r"\s*frame\s*time\s*:?\s*(\S+)", re.IGNORECASE)
_STATEMENT = re.compile(
    r"(?P<kind>ROOT|JOINT)\s+(?P<name>[^{\n]+)|(?P<end>End\s+Site)|(?P<close>\})"
    r"|OFFSET\s+(?P<offset>\S+\s+\S+\s+[^\s}]+)"
    r"|CHANNELS\s+\d+(?P<channels>(?:\s+[XYZ](?:position|rotation))*)"
    r"|Frames\s*:\s*(?P<frames>\d{1,12})",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Header:
    joints: list[Joint]
    """Parents first."""
    channels: int
    frames: int
    fps: float
    lines: int


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a BVH file."""
    header = _read_header(path)
    points = find_points(header.joints[0])
    return Recording(path, "bvh", ("body",), partial(_frames, path, header, points, options))


def _frames(
    path: Path, header: _Header, points: dict[str, Blend], options: ReadOptions
) -> Iterator[Frame]:
    return gather(_observations(path, header, points, options))


def _observations(
    path: Path, header: _Header, points: dict[str, Blend], options: ReadOptions
) -> Iterator[Observation]:
    done, fps = 0, rate_to_use(path, header.fps, options.fps)
    for motion in _motion(path, header):
        with np.errstate(all="ignore"):
            # The first pose is the rig at rest.
            named, head_turns = _pose(header, points, np.pad(motion, ((1, 0), (0, 0))))
            if not done:
                axes = options.axes or _axes(named)
                convention = Convention(BVH, "relative", axes, zero_is_missing=False)
                nose = _nose_offset(named, head_turns, points)
            named[:, JOINT["nose"]] = named[:, JOINT["head"]] + head_turns @ nose
            positions = named[1:].astype(np.float32)
        if not done and not options.axes:
            require_upright(convention.optical(positions), "body", axes)
        stamps = even_stamps(range(done, done + len(motion)), fps)
        yield from convention.observations(stamps, positions)
        done += len(motion)
    if 0 < done < header.frames:
        logger.warning("%s: cut short after %d of its %d frames", path, done, header.frames)


def _read_header(path: Path) -> _Header:
    lines = []
    with path.open(encoding="utf-8-sig") as file:
        for line in islice(file, _MAX_HEADER_LINES):
            if frame_time := _FRAME_TIME.match(line):
                break
            lines.append(line)
        else:
            raise InputError(
                "this is not BVH: no hierarchy that ends with 'Frame Time:' was found "
                f"in its first {_MAX_HEADER_LINES} lines"
            )
    try:
        joints, channels, frames = _parse_hierarchy("".join(lines))
        frame_s = float(frame_time[1].replace(",", "."))
    except ValueError as error:
        raise InputError(f"the BVH header has a bad number: {error}") from None
    fps = 1 / frame_s if frame_s >= 1 / MAX_FPS else 0.0
    # 0.033333 stands for 30 fps, and would drift from it by 36 ms an hour.
    whole = abs(fps - round(fps)) < 1e-4 * fps
    return _Header(joints, channels, frames, round(fps) if whole else fps, len(lines) + 1)


def _parse_hierarchy(text: str) -> tuple[list[Joint], int, int]:
    """Return the joints, the number of channels, and the number of frames."""
    joints: list[Joint] = []
    opened: list[Joint] = []
    channels = frames = 0
    for match in _STATEMENT.finditer(text):
        if match["frames"]:
            frames = int(match["frames"])
        elif match["kind"] or match["end"]:
            if joints and not opened:
                raise InputError("the file has several skeletons: export one per file")
            if len(opened) > _MAX_DEPTH:
                raise InputError(f"the joints are nested more than {_MAX_DEPTH} deep")
            joint = Joint((match["name"] or "").strip(), opened[-1] if opened else None)
            if joint.parent:
                joint.parent.children.append(joint)
            joints.append(joint)
            opened.append(joint)
        elif not opened:
            raise InputError(f"{match[0][:40]!r} stands outside any joint")
        elif match["close"]:
            opened.pop()
        elif match["offset"]:
            opened[-1].offset = np.array(match["offset"].replace(",", ".").split(), dtype=float)
        else:
            for name in match["channels"].lower().split():
                opened[-1].channels[name] = channels
                channels += 1
    if opened or not channels:
        raise InputError("the BVH hierarchy has unbalanced braces, or no channels")
    return joints, channels, frames


def _motion(path: Path, header: _Header) -> Iterator[Floats]:
    """Stream the channels' values as (frames, channels)."""
    with path.open(encoding="utf-8-sig") as file:
        numbered = islice(enumerate(file, start=1), header.lines, None)
        lines = ((number, line) for number, line in numbered if not line.isspace())
        while block := dict(islice(lines, _BLOCK_FRAMES)):
            last = max(block)
            if not block[last].endswith("\n") and len(block[last].split()) < header.channels:
                del block[last]
            if block:
                yield _parse_motion(block, header.channels)


def _parse_motion(lines: dict[int, str], channels: int) -> Floats:
    texts = [_WINDOWS_NAN.sub("nan", t) if "#" in t or "(" in t else t for t in lines.values()]
    try:
        motion = np.loadtxt([text.replace(",", ".") for text in texts], comments=None, ndmin=2)
        if motion.shape[1] == channels:
            return motion
    except ValueError:
        pass
    if len(lines) > 1:
        for number, line in lines.items():
            _parse_motion({number: line}, channels)
    raise InputError(f"line {min(lines)} must be {channels} numbers, one for each channel")


def _pose(header: _Header, points: dict[str, Blend], motion: Floats) -> tuple[Floats, Floats]:
    """Return the named points (frames, points, 3), and the head's rotations (frames, 3, 3)."""
    needed = {joint for blend in points.values() for end in blend[:2] for joint in end.lineage()}
    # Frames come last, so that each step is a few long vector operations.
    values = np.ascontiguousarray(motion.T)
    radians = np.radians(values).astype(np.float32)
    cosines, sines = np.cos(radians), np.sin(radians)
    unturned = np.eye(3, dtype=np.float32)[:, :, None].repeat(len(motion), axis=2)
    places: dict[Joint | None, Floats] = {None: np.zeros((3, len(motion)))}
    turns: dict[Joint | None, NDArray[np.float32]] = {None: unturned}
    for joint in (joint for joint in header.joints if joint in needed):
        turn = turns[joint.parent].copy()  # (local axis, world axis, frames)
        places[joint] = places[joint.parent] + (turn * _shift(joint, values)[:, None]).sum(axis=0)
        for name, column in joint.channels.items():
            if name.endswith("rotation"):
                a, b = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[name[0]]
                cos, sin = cosines[column], sines[column]
                turn[a], turn[b] = turn[a] * cos + turn[b] * sin, turn[b] * cos - turn[a] * sin
        turns[joint] = turn
    named = np.full((len(motion), len(BODY_POINTS), 3), np.nan)
    for name, (start, end, share) in points.items():
        named[:, JOINT[name]] = (places[start] + share * (places[end] - places[start])).T
    head = points["head"][0] if "head" in points else None
    return named, turns[head].T.astype(np.float64)


def _shift(joint: Joint, values: Floats) -> Floats:
    """The place in the parent, as (3, frames or 1). Position channels replace the offset."""
    offset = joint.offset[:, None]
    columns = [joint.channels.get(f"{axis}position") for axis in "xyz"]
    if columns == [None] * 3:
        return offset
    moved = np.array([np.zeros(values.shape[1]) if c is None else values[c] for c in columns])
    # Exporters that have no positions for a limb fill its channels with zeros.
    return np.where(moved.any(axis=0), moved, offset) if joint.parent else moved


def _span(named: Floats, start: str, end: str) -> Floats:
    return named[:, JOINT[end]] - named[:, JOINT[start]]


def _axes(named: Floats) -> str:
    """BVH is Y-up, unless the trunk lies along Z both at rest and in motion."""
    trunk = np.nan_to_num(_span(named, "hip_center", "shoulder_center"))
    along_z = trunk[0].argmax() == 2 and np.median(trunk[1:], axis=0).argmax() == 2
    return _Z_UP if along_z else _Y_UP


def _nose_offset(named: Floats, head_turns: Floats, points: dict[str, Blend]) -> Floats:
    """From the middle of the head to the nose, in the head's own axes."""
    if "head" not in points:
        return np.zeros(3)
    up = _span(named, "hip_center", "shoulder_center")
    forward = np.cross(_span(named, "shoulder_right", "shoulder_left"), up)
    trunk = np.linalg.norm(up[0])
    local = np.einsum("fij,fi->fj", head_turns, forward)
    # A rig whose bones all lie along one axis has no front at rest: take its usual pose.
    has_front = np.linalg.norm(local[0]) > 0.3 * trunk**2
    direction = local[0] if has_front else np.nansum(local[1:], axis=0)
    head, crown, _ = points["head"]
    length = np.linalg.norm(crown.offset) if crown is not head else 0.0
    if length < 0.15 * trunk:  # The end site is a token, not the crown.
        length = 0.3 * trunk
    return direction / np.linalg.norm(direction) * length / 2
