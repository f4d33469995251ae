"""Make ROS messages of our types."""

from __future__ import annotations

import array
import math
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.messages.types import (
    EMOTION_TYPE,
    FRAME_TYPES,
    SEGMENTS_TYPE,
    TF_TYPE,
    generated_class,
)
from emotion_perception.pipeline.results import (
    NOWHERE,
    Emotion,
    Event,
    People,
    Person,
    Position,
    Presence,
    Segment,
    Segments,
)
from emotion_perception.points.frames import NS_PER_S, RATE_HZ, Frame, Points, TrackedPoints
from emotion_perception.points.names import BODY_POINTS
from emotion_perception.points.transforms import Transform

if TYPE_CHECKING:  # It loads numba, which reading a bag does not need.
    from emotion_perception.pipeline.placing import HeadFrame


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
            people=[self._points(person) for person in frame.people],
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

    def people(
        self, people: People, heads: Mapping[str, HeadFrame], *, with_frames: bool = True
    ) -> Any:
        """Make a `People`. `heads` holds, by id, the heads whose place is known."""
        return self._class("emotion_perception/msg/People")(
            header=self.header(people.stamp_ns, people.frame_id),
            people=[
                self._person(person, heads.get(person.id), people.stamp_ns, with_frames)
                for person in people.people
            ],
        )

    def event(self, event: Event) -> Any:
        """Make an `Event`."""
        return self._class("emotion_perception/msg/Event")(
            header=self.header(event.stamp_ns, event.frame_id),
            person_id=event.person_id,
            event=event.event,
            label=event.label,
        )

    def head_frames(self, heads: Iterable[HeadFrame]) -> Any:
        """Make a `TFMessage`."""
        transforms = [
            self._class("geometry_msgs/msg/TransformStamped")(
                header=self.header(head.stamp_ns, head.parent),
                child_frame_id=head.frame_id,
                transform=self._transform(head.transform),
            )
            for head in heads
        ]
        return self._class(TF_TYPE)(transforms=transforms)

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

    def _points(self, person: TrackedPoints) -> Any:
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

    def _person(
        self, person: Person, head: HeadFrame | None, stamp_ns: int, with_frame: bool
    ) -> Any:
        cues, location = person.cues, person.cues.location
        position = self._class("geometry_msgs/msg/PointStamped")(
            header=self.header(*(head.stamp_ns, head.parent) if head else (stamp_ns, "")),
            point=self.point(head.transform.translation if head else NOWHERE),
        )
        return self._class("emotion_perception/msg/Person")(
            id=person.id,
            first_seen=self.time(person.first_seen_ns),
            label=person.label,
            label_since=self.time(person.label_since_ns),
            confidence=float(person.confidence),
            labels=list(person.labels),
            probabilities=self._floats(person.probabilities),
            valence=float(person.valence),
            arousal=float(person.arousal),
            position=position,
            head_frame=head.frame_id if with_frame and head and head.parent else "",
            azimuth_rad=location.azimuth_rad,
            elevation_rad=location.elevation_rad,
            distance_m=location.distance_m,
            distance_measured=location.measured,
            box=self.optional_floats(cues.box),
            face_box=self.optional_floats(cues.face_box),
            head_yaw_rad=cues.head_pose.yaw_rad,
            head_pitch_rad=cues.head_pose.pitch_rad,
            head_roll_rad=cues.head_pose.roll_rad,
            facing=bool(cues.facing),
            facing_known=cues.facing is not None,
            speaking=bool(cues.speaking),
            speaking_known=cues.speaking is not None,
            activity=float(cues.activity),
        )

    def _transform(self, transform: Transform) -> Any:
        (x, y, z), (qx, qy, qz, qw) = map(float, transform.translation), transform.rotation
        return self._class("geometry_msgs/msg/Transform")(
            translation=self._class("geometry_msgs/msg/Vector3")(x=x, y=y, z=z),
            rotation=self._class("geometry_msgs/msg/Quaternion")(x=qx, y=qy, z=qz, w=qw),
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
