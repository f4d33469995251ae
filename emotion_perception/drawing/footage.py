"""The images that a recording's points were tracked in, read once more to be drawn on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from emotion_perception.errors import InputError
from emotion_perception.messages import stamp_from_message
from emotion_perception.recordings import ReadOptions, Recording
from emotion_perception.recordings.bags.camera_topics import find_camera
from emotion_perception.recordings.bags.playback import first_message
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.images.folders import colour_files, read_intrinsics
from emotion_perception.recordings.images.tracking import read_colour
from emotion_perception.recordings.images.video import video_images
from emotion_perception.recordings.recording import naming
from emotion_perception.recordings.rows import even_stamps
from emotion_perception.tracking.camera import Colour, Intrinsics
from emotion_perception.tracking.sensors.decoding import decode_colour, decode_intrinsics

_Images = Iterator[tuple[int, Colour, Intrinsics | None]]


class CameraImage(NamedTuple):
    """One image of a camera."""

    stamp_ns: int
    colour: Colour
    camera: Intrinsics


def camera_images(recording: Recording, options: ReadOptions) -> Iterator[CameraImage]:
    """Each image, with the stamp and the camera that the tracker had. None for points alone."""
    view_deg = options.tracker_settings().view_deg
    with naming(recording.path):
        for stamp_ns, colour, camera in _images(recording, options):
            height, width = colour.shape[:2]
            yield CameraImage(
                stamp_ns, colour, camera or Intrinsics.nominal(width, height, view_deg)
            )


def _images(recording: Recording, options: ReadOptions) -> _Images:
    path = recording.path
    if recording.format == "video":
        yield from ((*image, None) for image in video_images(path, options.fps))
    elif recording.format == "image" and not options.crops:
        yield 0, read_colour(path), None
    elif recording.format == "image_folder" and not options.crops:
        yield from _of_folder(path, options)
    elif recording.format in ("ros1_bag", "ros2_bag"):
        yield from _of_bag(Bag(path), options)


def _of_folder(path: Path, options: ReadOptions) -> _Images:
    files, camera_file = colour_files(path), path / "camera.json"
    camera = read_intrinsics(camera_file) if camera_file.exists() else None
    for stamp_ns, file in zip(even_stamps(range(len(files)), options.fps), files, strict=True):
        yield stamp_ns, read_colour(file), camera


def _of_bag(bag: Bag, options: ReadOptions) -> _Images:
    if not (topics := find_camera(bag, options.updated({"depth_topic": "none"}))):
        return
    info, camera = topics.info and first_message(bag, topics.info), None
    decode = bag.decoder(topics.colour)
    # The tracker has already warned of what cannot be read.
    with suppress(InputError):
        camera = decode_intrinsics(info) if info else None
    for _, time_ns, raw in bag.records([topics.colour]):
        with suppress(InputError):
            message = decode(raw)
            stamp_ns = stamp_from_message(message.header.stamp) or time_ns
            yield stamp_ns, decode_colour(message), camera
