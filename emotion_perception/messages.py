"""Our types as ROS messages and back, for rclpy's message classes and rosbags' alike."""

from __future__ import annotations

import array
import dataclasses
import importlib
import math
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_NAME_LENGTH, MAX_PEOPLE, MAX_SEGMENT_S
from emotion_perception.pipeline.results import (
    NO_BOX,
    NOWHERE,
    Emotion,
    Position,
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

FRAME_TYPES: dict[Modality, str] = {
    "body": "emotion_perception/msg/BodyJoints",
    "face": "emotion_perception/msg/FaceVertices",
}
FRAME_TOPICS: dict[Modality, str] = {"body": "bodies", "face": "faces"}
SEGMENTS_TYPE = "emotion_perception/msg/Segments"
EMOTION_TYPE = "emotion_perception/msg/Emotion"

OnSkip = Callable[[str], None]
"""Is told why one person was left out of a message. The others are still read."""

T = TypeVar("T")

_MAX_SEGMENTS = 4 * MAX_PEOPLE
_MAX_SEGMENT_FRAMES = math.ceil((MAX_SEGMENT_S + 1) * RATE_HZ)


@cache
def generated_class(name: str) -> Any:
    """Import the class that a ROS build generated for a type such as "std_msgs/msg/Header"."""
    module, _, message = name.rpartition("/")
    return getattr(importlib.import_module(module.replace("/", ".")), message)


def float_array(values: Points) -> array.array[float]:
    """Pack a `float32[]` as rclpy takes it without looking at each element."""
    return array.array("f", values.tobytes())


class MessageBuilder:
    """Makes messages. The defaults make those of rclpy."""

    def __init__(
        self,
        find_class: Callable[[str], Any] = generated_class,
        pack: Callable[[Points], Any] = float_array,
    ) -> None:
        self._class = find_class
        self._pack = pack

    def frame(self, frame: Frame) -> Any:
        """Make a `BodyJoints` or a `FaceVertices`."""
        up = {"up": self._floats(frame.up)} if frame.modality == "body" else {}
        return self._class(FRAME_TYPES[frame.modality])(
            header=self.header(frame.stamp_ns, frame.frame_id),
            people=[self._person(person) for person in frame.people],
            end_of_stream=frame.end_of_stream,
            sequence=frame.sequence,
            **up,
        )

    def segments(self, segments: Segments) -> Any:
        """Make a `Segments`."""
        return self._class(SEGMENTS_TYPE)(
            header=self.header(segments.stamp_ns, segments.frame_id),
            people=[self._presence(*person) for person in segments.people.items()],
            segments=[self._segment(segment) for segment in segments.segments],
            end_of_stream=segments.end_of_stream,
            sequence=segments.sequence,
        )

    def emotion(self, emotion: Emotion) -> Any:
        """Make an `Emotion`."""
        return self._class(EMOTION_TYPE)(
            header=self.header(emotion.stamp_ns, emotion.frame_id),
            start=self.time(emotion.start_ns),
            person_id=emotion.person_id,
            tracked=bool(emotion.tracked),
            position=self.point(emotion.position),
            source=emotion.source,
            label=emotion.label,
            confidence=float(emotion.confidence),
            labels=list(emotion.labels),
            probabilities=self._floats(emotion.probabilities),
            valence=float(emotion.valence),
            arousal=float(emotion.arousal),
        )

    def header(self, stamp_ns: int, frame_id: str) -> Any:
        """Make a `Header`."""
        return self._class("std_msgs/msg/Header")(stamp=self.time(stamp_ns), frame_id=frame_id)

    def time(self, stamp_ns: int) -> Any:
        """Make a `Time`."""
        sec, nanosec = divmod(int(stamp_ns), NS_PER_S)
        if not -(2**31) <= sec < 2**31:
            raise InputError(f"a time of {sec} s does not fit in a ROS stamp")
        return self._class("builtin_interfaces/msg/Time")(sec=sec, nanosec=nanosec)

    def point(self, position: Position) -> Any:
        """Make a `Point`."""
        x, y, z = position
        return self._class("geometry_msgs/msg/Point")(x=float(x), y=float(y), z=float(z))

    def _person(self, person: TrackedPoints) -> Any:
        return self._class("emotion_perception/msg/TrackedPoints")(
            id=person.id,
            layout=person.layout.name,
            space=person.space,
            positions=self._floats(person.positions),
            confidences=self._floats(person.confidences),
            embedding=self._floats(person.embedding),
            box=self._floats(person.box),
            head=self._floats(person.head),
        )

    def _presence(self, person_id: str, presence: Presence) -> Any:
        return self._class("emotion_perception/msg/Presence")(
            id=person_id,
            position=self.point(presence.position),
            head=self.optional_floats(presence.estimate),
            box=self.optional_floats(presence.box),
            activity=float(presence.activity),
        )

    def optional_floats(self, values: tuple[float, ...]) -> Any:
        """Make a `float32[]`, which is empty if the values are NaN."""
        return self._floats(None if math.isnan(values[0]) else values)

    def _segment(self, segment: Segment) -> Any:
        return self._class("emotion_perception/msg/Segment")(
            person_id=segment.person_id,
            start=self.time(segment.start_ns),
            end=self.time(segment.end_ns),
            final=bool(segment.final),
            space=segment.space,
            rate_hz=float(RATE_HZ),
            points=list(BODY_POINTS),
            positions=self._floats(segment.positions),
        )

    def _floats(self, values: Points | tuple[float, ...] | None) -> Any:
        return self._pack(np.asarray(() if values is None else values, dtype=np.float32).ravel())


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
        tuple(map(float, message.box)) or NO_BOX,  # type: ignore[arg-type]
        message.activity,
    )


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
