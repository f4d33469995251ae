"""Skeletons in JSON: from Azure Kinect's offline processor, and from Kinectron's recorder."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame, Points
from emotion_perception.points.layouts import AZURE_KINECT, KINECT_V2
from emotion_perception.recordings.json_items import MALFORMED, cause_of, floats, is_list, items
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.rows import (
    Convention,
    Moment,
    Observation,
    apply_states,
    at_rate,
    even_stamps,
    gather,
    to_stamp,
)

_NS_PER_US, _NS_PER_MS = 1_000, 1_000_000

_SAME_FRAME_NS = 10 * _NS_PER_MS
"""Kinectron stamps the bodies of one frame one by one, as they arrive."""


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a JSON file. Kinectron's is a list, and Azure's an object."""
    name, read = ("kinectron", _kinectron) if is_list(path) else ("azure_json", _azure)

    def observations() -> Iterator[Observation]:
        try:
            yield from read(path, options)
        except MALFORMED as error:
            kinds = "Azure Kinect, Kinectron, OpenPose or MMPose"
            raise InputError(f"this is not the JSON of {kinds}: {cause_of(error)}") from None

    def frames() -> Iterator[Frame]:
        return at_rate(path, gather(observations()), options.fps)

    return Recording(path, name, ("body",), frames)


def _azure(path: Path, options: ReadOptions) -> Iterator[Observation]:
    convention = Convention.of(AZURE_KINECT, "mm", options)
    # The keys are sorted, so the names come after the frames.
    if (names := next(items(path, "joint_names"), None)) is None:
        raise KeyError("joint_names")
    # Early SDKs had fewer joints, and spelled one of them otherwise.
    names = [name.upper().replace("NAVAL", "NAVEL") for name in names]
    if unknown := set(names) - set(AZURE_KINECT.points):
        raise InputError(f"Azure Kinect has no joint named {min(unknown)[:40]!r}")
    places = [AZURE_KINECT.points.index(name) for name in names]
    for index, frame in enumerate(items(path, "frames.item")):
        stamp_ns = to_stamp(frame["timestamp_usec"], _NS_PER_US, f"frame {index}")
        moment = Moment("body", stamp_ns, str(index))
        yield moment, None
        for body in frame.get("bodies") or ():
            positions = np.full((1, len(AZURE_KINECT.points), 3), np.nan, dtype=np.float32)
            positions[0, places] = _joints(body["joint_positions"], (len(names), 3), index)
            person_id = str(body["body_id"]).removesuffix(".0")
            yield moment, convention.people(positions, [person_id])[0]


def _kinectron(path: Path, options: ReadOptions) -> Iterator[Observation]:
    """Each entry is one tracked body, or a whole frame with `bodies`."""
    convention = Convention.of(KINECT_V2, "m", options)
    moment, seen = None, set[str]()
    for index, entry in enumerate(items(path, "item")):
        if "record_timestamp" in entry:
            stamp_ns = to_stamp(entry["record_timestamp"], _NS_PER_MS, f"frame {index}")
        else:
            (stamp_ns,) = even_stamps([index], options.fps)
        bodies = [body for body in entry.get("bodies", [entry]) if body.get("tracked", True)]
        ids = [str(body.get("trackingId", body.get("bodyIndex", 0))) for body in bodies]
        if not moment or seen & set(ids) or abs(stamp_ns - moment.stamp_ns) >= _SAME_FRAME_NS:
            moment, seen = Moment("body", stamp_ns, str(index)), set()
        seen.update(ids)
        yield moment, None
        for person_id, body in zip(ids, bodies, strict=True):
            rows = [
                (joint["cameraX"], joint["cameraY"], joint["cameraZ"], joint.get("trackingState"))
                for joint in body["joints"]
            ]
            values = _joints(rows, (len(KINECT_V2.points), 4), index)[None]
            positions, states = values[..., :3], values[..., 3]
            confidences = None if np.isnan(states).all() else apply_states(positions, states)
            yield moment, convention.people(positions, [person_id], confidences)[0]


def _joints(rows: Any, shape: tuple[int, int], index: int) -> Points:
    if (values := floats(rows)).shape != shape:
        raise InputError(f"frame {index}: a body needs {shape[0]} joints of x y z")
    return values
