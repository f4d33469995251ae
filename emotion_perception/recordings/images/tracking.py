"""Run the camera tracker over an image, a video, or a folder of frames."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.frames import NS_PER_S, Frame, TrackedPoints
from emotion_perception.points.layouts import FACE_MESH
from emotion_perception.recordings.images.folders import (
    colour_files,
    depth_files,
    intrinsics_from_file,
)
from emotion_perception.recordings.recording import ReadOptions
from emotion_perception.recordings.rows import even_stamps
from emotion_perception.tracking.camera import Colour, check_size
from emotion_perception.tracking.extra import cv2
from emotion_perception.tracking.networks.crops import fit_crop
from emotion_perception.tracking.networks.mesh import FaceMesh
from emotion_perception.tracking.sensors.decoding import colour_from_file, depth_from_file
from emotion_perception.tracking.tracker import Tracker, TrackerSettings

logger = logging.getLogger(__name__)

T = TypeVar("T")

_USUAL_FPS = 30.0


def _still(path: Path, options: ReadOptions) -> Iterator[Frame]:
    colour, settings = colour_from_file(path.read_bytes()), options.tracker_settings()
    if options.crops:
        yield _crop(0, colour, settings)
    else:
        tracker = _shared_tracker(settings, threading.get_ident())
        tracker.reset()
        yield from tracker.step(0, colour)


def _crop(stamp_ns: int, colour: Colour, settings: TrackerSettings) -> Frame:
    mesh = fit_crop(_shared_mesh(settings.weights_folder, threading.get_ident()), colour)
    people = () if mesh is None else (TrackedPoints("person1", FACE_MESH, "relative", mesh),)
    return Frame("face", stamp_ns, people)


@lru_cache(maxsize=8)
def _shared_tracker(settings: TrackerSettings, _thread: int) -> Tracker:
    """Loading the networks takes longer than tracking one image."""
    return Tracker(settings)


@lru_cache(maxsize=8)
def _shared_mesh(weights_folder: str, _thread: int) -> FaceMesh:
    return FaceMesh(weights_folder)


def _video(path: Path, options: ReadOptions) -> Iterator[Frame]:
    tracker = Tracker(options.tracker_settings())
    for stamp_ns, colour in _video_images(path, options.fps):
        yield from tracker.step(stamp_ns, colour)


def _video_images(path: Path, given_fps: float) -> Iterator[tuple[int, Colour]]:
    # As an absolute path, a name such as tcp:x.mp4 cannot pass for an address.
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    count, time_s = 0, -math.inf
    try:
        if video.isOpened():
            width, height = (
                video.get(cv2.CAP_PROP_FRAME_WIDTH),
                video.get(cv2.CAP_PROP_FRAME_HEIGHT),
            )
            check_size(int(width), int(height))
        stated_fps, stated_count = video.get(cv2.CAP_PROP_FPS), video.get(cv2.CAP_PROP_FRAME_COUNT)
        period_s = 1 / (given_fps or (stated_fps if stated_fps > 0 else _USUAL_FPS))
        while (image := video.read()[1]) is not None:
            # Phones and webcams vary their rate, so each frame's own time is the best.
            own_s = (
                count * period_s if given_fps else max(video.get(cv2.CAP_PROP_POS_MSEC), 0) / 1000
            )
            time_s = own_s if own_s > time_s else time_s + period_s
            yield round(time_s * NS_PER_S), np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
            count += 1
    finally:
        video.release()
    if not count:
        raise InputError("this is not a video, or it is damaged, or FFmpeg lacks its codec")
    if count < 0.9 * stated_count and time_s < 0.9 * stated_count * period_s:
        logger.warning("%s is cut short: read %d of %d frames", path, count, stated_count)


def _folder(path: Path, options: ReadOptions) -> Iterator[Frame]:
    colours, settings = colour_files(path), options.tracker_settings()
    stamps_ns = even_stamps(range(len(colours)), options.fps)
    if options.crops:
        for stamp_ns, file in zip(stamps_ns, colours, strict=True):
            yield _crop(stamp_ns, _read(file, colour_from_file), settings)
        return
    camera_file = path / "camera.json"
    intrinsics = _read(camera_file, intrinsics_from_file) if camera_file.exists() else None
    depths = depth_files(path, colours)
    if any(depths) and intrinsics is None:
        logger.warning("%s has depth but no camera.json: the points get no place", path)
    tracker = Tracker(settings)
    for stamp_ns, file, depth_file in zip(stamps_ns, colours, depths, strict=True):
        depth = _read(depth_file, depth_from_file) if depth_file and intrinsics else None
        yield from tracker.step(stamp_ns, _read(file, colour_from_file), depth, intrinsics)


def _read(file: Path, decode: Callable[[bytes], T]) -> T:
    try:
        return decode(file.read_bytes())
    except InputError as error:
        raise InputError(f"{file.parent.name}/{file.name}: {error}") from None


TRACK = {"image": _still, "video": _video, "image_folder": _folder}
