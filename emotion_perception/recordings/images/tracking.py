"""Run the camera tracker over an image, a video, or a folder of frames."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame, TrackedPoints
from emotion_perception.points.layouts import FACE_MESH
from emotion_perception.recordings.images.folders import (
    colour_files,
    depth_files,
    read_intrinsics,
)
from emotion_perception.recordings.images.prefetch import prefetched
from emotion_perception.recordings.images.video import media_kind, video_images
from emotion_perception.recordings.recording import ReadOptions
from emotion_perception.recordings.rows import even_stamps
from emotion_perception.tracking.camera import Colour, Depth
from emotion_perception.tracking.interpolation import interpolated
from emotion_perception.tracking.networks.crops import fit_crop
from emotion_perception.tracking.networks.expression import ExpressionNetwork
from emotion_perception.tracking.networks.mesh import FaceMesh
from emotion_perception.tracking.sensors.decoding import colour_from_file, depth_from_file
from emotion_perception.tracking.tracker import Tracker, TrackerSettings

logger = logging.getLogger(__name__)

T = TypeVar("T")


def _still(path: Path, options: ReadOptions) -> Iterator[Frame]:
    colour, settings = read_colour(path), options.tracker_settings()
    if options.crops:
        yield _crop(0, colour, settings)
    else:
        tracker = _shared_tracker(settings, threading.get_ident())
        tracker.reset()
        yield from tracker.step(0, colour)


def read_colour(path: Path) -> Colour:
    """Read a still image."""
    try:
        return colour_from_file(path.read_bytes())
    except InputError:
        # FFmpeg knows formats that OpenCV does not.
        if (kind := media_kind(path)) is None:
            raise
    if kind == "video" and len(list(islice(video_images(path), 2))) > 1:
        raise InputError("this is a video with the suffix of an image: rename it")
    return next(video_images(path))[1]


def _crop(stamp_ns: int, colour: Colour, settings: TrackerSettings) -> Frame:
    face_mesh, expression = _shared_networks(settings.weights_folder, threading.get_ident())
    if (mesh := fit_crop(face_mesh, colour)) is None:
        return Frame("face", stamp_ns)
    embedding = expression.embed(colour, mesh, both_ways=True)
    face = TrackedPoints("person1", FACE_MESH, "relative", mesh, embedding=embedding)
    return Frame("face", stamp_ns, (face,))


@lru_cache(maxsize=8)
def _shared_tracker(settings: TrackerSettings, _thread: int) -> Tracker:
    """Loading the networks takes longer than tracking one image."""
    return Tracker(settings)


@lru_cache(maxsize=8)
def _shared_networks(weights_folder: str, _thread: int) -> tuple[FaceMesh, ExpressionNetwork]:
    return FaceMesh(weights_folder), ExpressionNetwork()


def _video(path: Path, options: ReadOptions) -> Iterator[Frame]:
    tracker = Tracker(options.tracker_settings())
    return _tracked(tracker, video_images(path, options.fps, tracker.throttle.wants))


def _tracked(tracker: Tracker, steps: Iterator[tuple[Any, ...]]) -> Iterator[Frame]:
    """Take the arguments of each step. Give frames for the images in between too."""
    found = prefetched(tracker.find(*step) for step in prefetched(steps))
    return interpolated((frame for image in found for frame in tracker.lift(image)), tracker)


def _folder(path: Path, options: ReadOptions) -> Iterator[Frame]:
    colours, settings = colour_files(path), options.tracker_settings()
    stamps_ns = even_stamps(range(len(colours)), options.fps)
    if options.crops:
        for stamp_ns, file in zip(stamps_ns, colours, strict=True):
            yield _crop(stamp_ns, _read(file, read_colour), settings)
        return
    camera_file = path / "camera.json"
    intrinsics = _read(camera_file, read_intrinsics) if camera_file.exists() else None
    depths = depth_files(path, colours)
    if any(depths) and intrinsics is None:
        logger.warning("%s has depth but no camera.json: the points get no place", path)
    tracker = Tracker(settings)

    def steps() -> Iterator[tuple[Any, ...]]:
        for stamp_ns, file, depth_file in zip(stamps_ns, colours, depths, strict=True):
            if tracker.throttle.wants(stamp_ns):
                depth = _read(depth_file, _read_depth) if depth_file and intrinsics else None
                yield stamp_ns, _read(file, read_colour), depth, intrinsics

    yield from _tracked(tracker, steps())


def _read_depth(path: Path) -> Depth:
    return depth_from_file(path.read_bytes())


def _read(file: Path, read: Callable[[Path], T]) -> T:
    try:
        return read(file)
    except InputError as error:
        raise InputError(f"{file.parent.name}/{file.name}: {error}") from None


TRACK = {"image": _still, "video": _video, "image_folder": _folder}
