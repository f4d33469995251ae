"""Bags of a camera's images or of Azure Kinect's markers, read by the objects that nodes use."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame
from emotion_perception.points.layouts import AZURE_KINECT
from emotion_perception.recordings.bag_storage import Bag
from emotion_perception.recordings.bags import counts_from_zero, merged
from emotion_perception.recordings.image_topics import (
    CameraTopics,
    find_camera,
    first_message,
    topics_of,
)
from emotion_perception.recordings.images import tracked, tracker_settings
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.tracking.azure import AzureKinect
from emotion_perception.tracking.settings import TrackerSettings

_log = logging.getLogger(__name__)

_MARKERS_TYPE = "visualization_msgs/msg/MarkerArray"
_MARKERS_TOPIC = "body_tracking_data"

Handler = Callable[[Any, int], list[Frame]]


def open_bag(bag: Bag, options: ReadOptions) -> Recording | None:
    """Open a bag if it has Azure Kinect's bodies, or else images."""
    settings, kind = tracker_settings(options), "ros1_bag" if bag.ros1 else "ros2_bag"
    if settings.bodies and (markers := _find_markers(bag, options)):
        colour_only = dataclasses.replace(options, depth_topic="none")
        camera = find_camera(bag, colour_only) if settings.faces else None
        settings = dataclasses.replace(settings, faces=bool(camera))
        track = partial(_azure, bag, markers, camera, settings)
        if not camera:
            return Recording(bag.path, kind, settings.modalities, track)
    elif camera := find_camera(bag, options):
        track = partial(_rgbd, bag, camera, settings)
    else:
        return None
    return tracked(bag.path, kind, settings.modalities, options, track)


def _find_markers(bag: Bag, options: ReadOptions) -> str | None:
    # Markers are also used for drawing, so another name counts only if the user names the layout.
    topics = topics_of(bag, (_MARKERS_TYPE,), options)
    usual = [topic for topic in topics if topic.rpartition("/")[2] == _MARKERS_TOPIC]
    topics = usual or (topics if options.layout == AZURE_KINECT.name else [])
    if len(topics) > 1:
        raise InputError(f"the bag has {' and '.join(topics)}: choose one with --namespace")
    return next(iter(topics), None)


def _rgbd(bag: Bag, topics: CameraTopics, settings: TrackerSettings) -> Iterator[Frame]:
    from emotion_perception.tracking import rgbd, tracker

    playback = _Playback(bag)
    camera = rgbd.RgbdCamera(tracker.Tracker(settings), bool(topics.depth), playback.note)
    handlers = {topics.colour: camera.on_colour, topics.depth: camera.on_depth}
    for frame, _ in playback.run(handlers, topics.info, camera.on_info, camera.flush):
        yield frame


def _azure(
    bag: Bag, markers: str, topics: CameraTopics | None, settings: TrackerSettings
) -> Iterator[Frame]:
    playback = _Playback(bag)
    kinect = AzureKinect(settings, playback.note)
    colour, _, info = topics or (None, None, None)
    handlers = {markers: kinect.on_markers, colour: kinect.on_colour}
    return merged(playback.run(handlers, info, kinect.on_info), settings.modalities)


class _Playback:
    """Hands a bag's messages to their handlers, and sums up what was wrong with them."""

    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        self._faults, self._first_fault = 0, "there are none"

    def note(self, fault: str) -> None:
        if not self._faults:
            self._first_fault = fault
        self._faults += 1

    def run(
        self,
        handlers: Mapping[str | None, Handler],
        info_topic: str | None,
        on_info: Callable[[Any], None],
        flush: Callable[[], list[Frame]] = list,
    ) -> Iterator[tuple[Frame, int]]:
        """Yield each frame with the time of its receipt."""
        bag = self._bag
        decoders = {topic: bag.decoder(topic) for topic in (*handlers, info_topic) if topic}
        zero_is_real = {topic: counts_from_zero(bag, topic) for topic in decoders}
        # It may have been recorded after the first images, which it describes all the same.
        if info_topic and (info := first_message(bag, info_topic)):
            on_info(info)
        count, time_ns = 0, 0
        for topic, _, time_ns, raw in bag.records(decoders):
            try:
                message = decoders[topic](raw)
            except InputError as error:
                self.note(f"on {topic}, {error}")
                continue
            if topic == info_topic:
                on_info(message)
                continue
            for frame in handlers[topic](message, 0 if zero_is_real[topic] else max(time_ns, 0)):
                count += 1
                yield frame, time_ns
        last = flush()
        yield from ((frame, time_ns) for frame in last)
        if not (count or last):
            raise InputError(f"none of the bag's messages can be read: {self._first_fault}")
        if self._faults:
            _log.warning(
                "%s: %d bad messages. The first: %s", bag.path, self._faults, self._first_fault
            )
