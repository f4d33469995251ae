"""Which of a bag's topics are one camera's colour, registered depth and CameraInfo."""

from __future__ import annotations

import logging
import os
import re
from typing import NamedTuple

from emotion_perception.errors import InputError
from emotion_perception.recordings.bags.playback import first_message
from emotion_perception.recordings.bags.realsense import info_topic, is_viewers
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.recording import ReadOptions
from emotion_perception.tracking.sensors.topics import is_registered

logger = logging.getLogger(__name__)

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
MARKERS_TYPE = "visualization_msgs/msg/MarkerArray"
MARKERS_TOPIC = "body_tracking_data"
INFO_TYPE = "sensor_msgs/msg/CameraInfo"

_SECOND_CHOICE = re.compile(
    r"(\b|_)(ir|infra\d?|infrared|fisheye|confidence|mono|sd"
    r"|rgb_to_depth|body_index_map|image_tf|emotion/image)(\b|_)",
    re.I,
)
"""Images that drivers send beside their colour, and our own drawing."""

_NOT_DEPTH = re.compile(r"(\b|_)(ir|infra\d?|infrared|confidence)(\b|_)", re.I)
_TRANSPORT = re.compile(r"/compressed(Depth)?$")


class CameraTopics(NamedTuple):
    colour: str
    depth: str | None
    info: str | None


def topics_of(bag: Bag, typenames: tuple[str, ...], options: ReadOptions) -> list[str]:
    """The topics of these types, at any depth under the user's namespace."""
    spaces = tuple(f"{name.strip().strip('/')}/" for name in options.namespace.split(","))
    return sorted(
        topic
        for topic, typename in bag.topics.items()
        if typename in typenames and ("/" in spaces or f"{topic.strip('/')}/".startswith(spaces))
    )


def find_camera(bag: Bag, options: ReadOptions) -> CameraTopics | None:
    """Choose as the user says, or else by the images' encodings, frames and names."""
    topics = topics_of(bag, IMAGE_TYPES, options)
    chosen_colour = _named(options.colour_topic, topics)
    if not topics:
        return None
    from emotion_perception.tracking.sensors.decoding import is_depth

    frames: dict[str, str] = {}
    colours, depths = [], []
    for topic in topics:
        if (message := first_message(bag, topic)) is not None:
            frames[topic] = message.header.frame_id
            if not is_depth(message):
                colours.append(topic)
            elif not _NOT_DEPTH.search(topic):
                depths.append(topic)
    if not (colours or chosen_colour):
        return None
    colour = chosen_colour or _only_camera(colours, frames)

    if is_viewers(colour):
        # That depth is not registered yet, but the bag has all that this takes.
        device = [t for t in depths if is_viewers(t) and t.split("/")[1] == colour.split("/")[1]]
        wanted = options.depth_topic.lower() != "none"
        own = (_named(options.depth_topic, topics) or _nearest(colour, device)) if wanted else None
        info = info_topic(colour)
        return CameraTopics(colour, own, info if info in bag.topics else None)
    depth = None
    if options.depth_topic.lower() != "none":
        registered = [
            t for t in depths if is_registered(t, frames[t], colour, frames.get(colour, ""))
        ]
        depth = _named(options.depth_topic, topics) or _nearest(colour, registered)
        if depths and not depth:
            logger.warning(
                "%s: %s does not seem registered to %s, so the points get no place. "
                "If it is, pass --depth-topic",
                *(bag.path, _nearest(colour, depths), colour),
            )
    return CameraTopics(colour, depth, _find_info(bag, colour, depth, frames, options))


def _named(name: str, topics: list[str]) -> str | None:
    found = [topic for topic in topics if topic.strip("/") == name.strip("/")]
    if name and not found:
        raise InputError(f"the bag has no images on {name}. It has: {', '.join(topics) or 'none'}")
    return found[0] if found else None


def _only_camera(colours: list[str], frames: dict[str, str]) -> str:
    colours = [topic for topic in colours if not _SECOND_CHOICE.search(topic)] or colours
    cameras = {(frames[topic], re.sub(r"/q?hd$", "", _folder(topic))) for topic in colours}
    if len(cameras) > 1:
        raise InputError(f"the bag has {' and '.join(colours)}: choose one with --colour-topic")
    return max(colours, key=lambda topic: ("rect" in topic, "qhd" in topic, -len(topic)))


def _find_info(
    bag: Bag, colour: str, depth: str | None, frames: dict[str, str], options: ReadOptions
) -> str | None:
    infos = topics_of(bag, (INFO_TYPE,), options)
    for image in filter(None, (colour, depth)):
        if beside := [topic for topic in infos if _folder(topic) == _folder(image)]:
            return beside[0]
    firsts = {topic: first_message(bag, topic) for topic in infos}
    return _nearest(
        colour, [t for t, m in firsts.items() if m and m.header.frame_id == frames.get(colour)]
    )


def _nearest(topic: str, others: list[str]) -> str | None:
    """The one whose name starts most like `topic`; of equals, the shortest."""
    return max(
        others,
        key=lambda other: (len(os.path.commonprefix([topic, other])), -len(other)),  # noqa: RUF071
        default=None,
    )


def _folder(topic: str) -> str:
    return _TRANSPORT.sub("", topic).rpartition("/")[0]
