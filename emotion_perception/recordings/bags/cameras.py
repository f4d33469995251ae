"""Bags of a camera's images or of Azure Kinect's markers, read by the objects that nodes use."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame
from emotion_perception.points.layouts import AZURE_KINECT
from emotion_perception.recordings.bags.camera_topics import (
    MARKERS_TOPIC,
    MARKERS_TYPE,
    CameraTopics,
    find_camera,
    topics_of,
)
from emotion_perception.recordings.bags.playback import Handler, Playback, first_message, merged
from emotion_perception.recordings.bags.realsense import DepthRegistration, is_viewers
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.images.cache import cached_recording
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.tracking.sensors.azure import AzureKinect
from emotion_perception.tracking.settings import TrackerSettings

logger = logging.getLogger(__name__)


def open_bag(bag: Bag, options: ReadOptions) -> Recording | None:
    """Open a bag if it has Azure Kinect's bodies, or else images."""
    settings = options.tracker_settings()
    if settings.bodies and (markers := _find_markers(bag, options)):
        colour_only = dataclasses.replace(options, depth_topic="none")
        camera = find_camera(bag, colour_only) if settings.faces else None
        settings = dataclasses.replace(settings, faces=bool(camera))
        track = partial(_azure, bag, markers, camera, settings)
        if not camera:
            return Recording(bag.path, bag.format, settings.modalities, track)
    elif camera := find_camera(bag, options):
        track = partial(_rgbd, bag, camera, settings)
    else:
        return None
    return cached_recording(bag.path, bag.format, settings.modalities, options, track)


def _find_markers(bag: Bag, options: ReadOptions) -> str | None:
    # Markers are also used for drawing, so another name counts only if the user names the layout.
    topics = topics_of(bag, (MARKERS_TYPE,), options)
    usual = [topic for topic in topics if topic.rpartition("/")[2] == MARKERS_TOPIC]
    topics = usual or (topics if options.layout == AZURE_KINECT.name else [])
    if len(topics) > 1:
        raise InputError(f"the bag has {' and '.join(topics)}: choose one with --namespace")
    return next(iter(topics), None)


def _rgbd(bag: Bag, topics: CameraTopics, settings: TrackerSettings) -> Iterator[Frame]:
    from emotion_perception.tracking.interpolation import interpolated
    from emotion_perception.tracking.sensors.rgbd import RgbdCamera
    from emotion_perception.tracking.tracker import Tracker

    playback = Playback(bag)
    depth, registration = topics.depth, None
    if depth and is_viewers(depth):
        try:
            registration = DepthRegistration(bag, topics.colour, depth)
        except InputError as error:
            depth = None
            logger.warning(
                "%s: its depth is not registered, and %s. The points get no place", bag.path, error
            )
    camera = RgbdCamera(Tracker(settings), bool(depth), playback.note, topics.colour)
    handlers = {topics.colour: camera.on_colour, **_calibrating(bag, topics.info, camera.on_info)}
    if depth:
        handlers[depth] = lambda message, received_ns: camera.on_depth(
            registration.registered(message) if registration else message, received_ns
        )
    return interpolated((f for f, _ in playback.run(handlers, camera.flush)), camera.tracker)


def _azure(
    bag: Bag, markers: str, topics: CameraTopics | None, settings: TrackerSettings
) -> Iterator[Frame]:
    playback = Playback(bag)
    kinect = AzureKinect(settings, playback.note)
    handlers: dict[str, Handler] = {markers: kinect.on_markers}
    if topics:
        handlers[topics.colour] = kinect.on_colour
        handlers |= _calibrating(bag, topics.info, kinect.on_info)
    return merged(playback.run(handlers), settings.modalities)


def _calibrating(bag: Bag, topic: str | None, on_info: Callable[[Any], None]) -> dict[str, Handler]:
    """The handler of a CameraInfo topic, if there is one."""
    if topic is None:
        return {}
    # It may have been recorded after the first images, which it describes all the same.
    if first := first_message(bag, topic):
        on_info(first)

    def handle(message: Any, _received_ns: int) -> list[Frame]:
        on_info(message)
        return []

    return {topic: handle}
