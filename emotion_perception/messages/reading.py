"""Read ROS messages as our types, and refuse those that are malformed."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_NAME_LENGTH, MAX_PEOPLE, MAX_SEGMENT_S
from emotion_perception.pipeline.results import (
    NO_BOX,
    NOWHERE,
    Box,
    Cues,
    HeadPose,
    Location,
    People,
    Person,
    Presence,
    Segment,
    Segments,
)
from emotion_perception.points.frames import (
    NS_PER_S,
    RATE_HZ,
    SPACES,
    Frame,
    Points,
    TrackedPoints,
)
from emotion_perception.points.layouts import find_layout
from emotion_perception.points.names import BODY_POINTS, Modality
from emotion_perception.points.tf_tree import TransformTree
from emotion_perception.points.transforms import Transform

OnSkip = Callable[[str], None]
"""Is told why one person was left out of a message. The others are still read."""

T = TypeVar("T")

_MAX_SEGMENTS = 4 * MAX_PEOPLE
_MAX_SEGMENT_FRAMES = math.ceil((MAX_SEGMENT_S + 1) * RATE_HZ)


def stamp_from_message(time: Any) -> int:
    """Read a `Time`, in nanoseconds."""
    if time.sec < 0:
        raise InputError(f"a stamp is negative: {time.sec} s")
    return time.sec * NS_PER_S + time.nanosec


def _refuse(cause: str) -> None:
    raise InputError(cause)


def frame_from_message(message: Any, modality: Modality, on_skip: OnSkip = _refuse) -> Frame:
    """Read a `BodyJoints` or a `FaceVertices`. Its arrays are shared, and may be read-only.

    A malformed person is left out and reported to `on_skip`, which by default raises `InputError`.
    """
    if len(message.people) > MAX_PEOPLE:
        raise InputError(f"{len(message.people)} people in one frame: the limit is {MAX_PEOPLE}")
    people = _read_people(message.people, partial(_read_person, modality), on_skip)
    frame = Frame(
        modality,
        stamp_from_message(message.header.stamp),
        tuple(people.values()),
        message.header.frame_id,
        message.end_of_stream,
        message.sequence,
    )
    if modality == "body" and len(message.up):
        try:
            return dataclasses.replace(frame, up=_optional(message.up))
        except InputError as error:
            on_skip(str(error))
    return frame


def segments_from_message(message: Any, on_skip: OnSkip = _refuse) -> Segments:
    """Read a `Segments`. A malformed person or segment is left out, as in `frame_from_message`."""
    if len(message.people) > MAX_PEOPLE:
        raise InputError(f"{len(message.people)} people in one message: the limit is {MAX_PEOPLE}")
    if len(message.segments) > _MAX_SEGMENTS:
        raise InputError(f"{len(message.segments)} segments at once: the limit is {_MAX_SEGMENTS}")
    segments = []
    for segment in message.segments:
        try:
            segments.append(_read_segment(segment))
        except InputError as error:
            on_skip(f"person {segment.person_id[:40]!r}: {error}")
    return Segments(
        stamp_from_message(message.header.stamp),
        _read_people(message.people, _read_presence, on_skip),
        segments,
        message.header.frame_id,
        message.end_of_stream,
        message.sequence,
    )


def people_from_message(message: Any) -> People:
    """Read a `People`. Each location is in the sensor's frame, whatever `target_frame` was."""
    if len(message.people) > MAX_PEOPLE:
        raise InputError(f"{len(message.people)} people in one message: the limit is {MAX_PEOPLE}")
    frame_id = message.header.frame_id
    people = (
        Person(
            _read_id(person.id),
            stamp_from_message(person.first_seen),
            person.label,
            stamp_from_message(person.label_since),
            person.confidence,
            tuple(person.labels),
            tuple(map(float, person.probabilities)),
            person.valence,
            person.arousal,
            _read_cues(person, frame_id),
        )
        for person in message.people
    )
    return People(stamp_from_message(message.header.stamp), frame_id, tuple(people))


def add_transforms(message: Any, tree: TransformTree, *, static: bool) -> None:
    """Read a `TFMessage` into a tree."""
    for each in message.transforms:
        t, q = each.transform.translation, each.transform.rotation
        stamp_ns = None if static else stamp_from_message(each.header.stamp)
        transform = Transform((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))
        tree.add(each.header.frame_id, each.child_frame_id, transform, stamp_ns)


def _read_people(
    messages: Iterable[Any], read: Callable[[Any], T], on_skip: OnSkip
) -> dict[str, T]:
    """Read each sound person, by id. Of several with one id, the first counts."""
    people: dict[str, T] = {}
    for message in messages:
        try:
            if _read_id(message.id) in people:
                raise InputError("two people in one message have the same id")
            people[message.id] = read(message)
        except InputError as error:
            on_skip(f"person {message.id[:40]!r}: {error}")
    return people


def _read_presence(message: Any) -> Presence:
    if len(message.head) not in (0, 3) or len(message.box) not in (0, 4):
        raise InputError("head needs three numbers or none, and box four or none")
    return Presence(
        (message.position.x, message.position.y, message.position.z),
        tuple(map(float, message.head)) or NOWHERE,  # type: ignore[arg-type]
        _read_box(message.box),
        message.activity,
    )


def _read_cues(person: Any, frame_id: str) -> Cues:
    azimuth, elevation, distance_m = person.azimuth_rad, person.elevation_rad, person.distance_m
    level_m = distance_m * math.cos(elevation)
    position = (
        -level_m * math.sin(azimuth),
        -distance_m * math.sin(elevation),
        level_m * math.cos(azimuth),
    )
    stamp_ns = stamp_from_message(person.position.header.stamp)
    return Cues(
        Location(frame_id, position, person.distance_measured, stamp_ns),
        _read_box(person.box),
        _read_box(person.face_box),
        HeadPose(person.head_yaw_rad, person.head_pitch_rad, person.head_roll_rad),
        person.facing if person.facing_known else None,
        person.speaking if person.speaking_known else None,
        person.activity,
    )


def _read_box(values: Any) -> Box:
    if len(values) not in (0, 4):
        raise InputError("a box needs four numbers or none")
    return tuple(map(float, values)) or NO_BOX  # type: ignore[return-value]


def _read_person(modality: Modality, message: Any) -> TrackedPoints:
    layout = find_layout(message.layout)
    if layout.modality != modality:
        raise InputError(f"{layout.name} is not a {modality} layout")
    positions = np.asarray(message.positions, dtype=np.float32)
    return TrackedPoints(
        message.id,
        layout,
        message.space,
        # Left flat, a length that fits no points is refused by `TrackedPoints`.
        positions if positions.size % 3 else positions.reshape(-1, 3),
        *map(_optional, (message.confidences, message.embedding, message.box, message.head)),
    )


def _optional(values: Any) -> Points | None:
    return np.asarray(values, dtype=np.float32) if len(values) else None


def _read_segment(message: Any) -> Segment:
    if tuple(message.points) != BODY_POINTS:
        raise InputError(f"a segment's points must be {', '.join(BODY_POINTS)}")
    if not math.isclose(message.rate_hz, RATE_HZ, rel_tol=1e-6):
        raise InputError(f"a segment's rate must be {RATE_HZ:g} Hz, not {message.rate_hz:g}")
    if message.space not in SPACES:
        raise InputError(f"unknown space {message.space[:40]!r}: choose {', '.join(SPACES)}")
    positions = np.asarray(message.positions, dtype=np.float32)
    frames, rest = divmod(positions.size, len(BODY_POINTS) * 3)
    if rest or not frames:
        raise InputError(f"a segment's {positions.size} numbers do not make whole frames")
    if frames > _MAX_SEGMENT_FRAMES:
        raise InputError(f"a segment has {frames} frames: the limit is {MAX_SEGMENT_S:g} s")
    start_ns, end_ns = stamp_from_message(message.start), stamp_from_message(message.end)
    if end_ns < start_ns:
        raise InputError("a segment ends before it starts")
    return Segment(
        _read_id(message.person_id),
        start_ns,
        end_ns,
        message.final,
        message.space,
        positions.reshape(frames, -1, 3),
    )


def _read_id(person_id: str) -> str:
    if len(person_id) > MAX_NAME_LENGTH:
        raise InputError(f"an id is longer than {MAX_NAME_LENGTH} characters")
    return person_id
