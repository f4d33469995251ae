"""Bags of ROS4HRI's `FacialLandmarks` and `Skeleton2D`, with a topic for each face and body."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from emotion_perception.errors import InputError
from emotion_perception.messages import stamp_from_message
from emotion_perception.points.frames import Frame
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.presence import MEMORY_NS
from emotion_perception.recordings.bags.camera_topics import INFO_TYPE, topics_of
from emotion_perception.recordings.bags.playback import Playback, first_message, merged
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.inference import given_image_size
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.tracking.camera import Intrinsics
from emotion_perception.tracking.sensors.ros4hri import FrameGatherer, face_from_landmarks
from emotion_perception.tracking.sensors.ros4hri_bodies import FaceBodyMatcher, body_from_skeleton

TYPES: dict[Modality, str] = {
    "body": "hri_msgs/msg/Skeleton2D",
    "face": "hri_msgs/msg/FacialLandmarks",
}


def open_bag(bag: Bag, options: ReadOptions) -> Recording | None:
    """Open a bag if it has either kind of topic."""
    topics = {modality: topics_of(bag, (TYPES[modality],), options) for modality in MODALITIES}
    modalities = tuple(modality for modality in MODALITIES if topics[modality])
    if not modalities:
        return None
    robots = sorted({topic.rsplit("/", 3)[0] for found in topics.values() for topic in found})
    if len(robots) > 1:
        raise InputError(f"the bag has {' and '.join(robots)}: choose one with --namespace")
    view_deg = options.tracker_settings().view_deg
    size = _image_size(bag, topics, options) if topics["body"] else (1, 1)
    frames = partial(_frames, bag, topics, Intrinsics.nominal(*size, view_deg), view_deg)
    return Recording(bag.path, bag.format, modalities, frames)


def _image_size(
    bag: Bag, topics: dict[Modality, list[str]], options: ReadOptions
) -> tuple[int, int]:
    """A `Skeleton2D` does not state it, but the faces or the camera may."""
    if not options.image_size:
        for others in (topics["face"][:1], topics_of(bag, (INFO_TYPE,), options)):
            firsts = filter(None, (first_message(bag, topic) for topic in others))
            if len(sizes := {(m.width, m.height) for m in firsts if m.width and m.height}) == 1:
                return sizes.pop()
    return given_image_size(options)


def _frames(
    bag: Bag, topics: dict[Modality, list[str]], camera: Intrinsics, view_deg: float
) -> Iterator[Frame]:
    gatherers = {modality: FrameGatherer(modality) for modality in MODALITIES}
    matcher, heard_ns = FaceBodyMatcher(), dict[str, int]()

    def handle(modality: Modality, name: str, message: Any, received_ns: int) -> list[Frame]:
        stamp_ns = stamp_from_message(message.header.stamp) or received_ns
        heard_ns[name] = stamp_ns
        for gone in [each for each, ns in heard_ns.items() if abs(stamp_ns - ns) > MEMORY_NS]:
            del heard_ns[gone]
        matcher.keep(heard_ns, heard_ns)
        if modality == "face":
            matcher.see_face(person := face_from_landmarks(name, message, view_deg), stamp_ns)
        else:
            person = body_from_skeleton(name, message, camera)
            found = matcher.match(person, stamp_ns, camera) if topics["face"] else name
            if found is None:
                return []
            person = replace(person, id=found)
        return gatherers[modality].add(person, stamp_ns, message.header.frame_id, received_ns)

    def flush() -> list[Frame]:
        return [frame for each in gatherers.values() for frame in each.release(2**62)]

    handlers = {
        topic: partial(handle, modality, topic.split("/")[-2])
        for modality, found in topics.items()
        for topic in found
    }
    return merged(Playback(bag).run(handlers, flush), [m for m in MODALITIES if topics[m]])
