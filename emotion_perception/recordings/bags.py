"""Bags as recordings. A new kind of topic is a function like `_open_points`, listed in `_KINDS`."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from emotion_perception.errors import InputError
from emotion_perception.messages import FRAME_TYPES, frame_from_message, stamp_from_message
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.merging import Merger
from emotion_perception.points.names import Modality
from emotion_perception.recordings.bag_storage import Bag
from emotion_perception.recordings.recording import ReadOptions, Recording

_log = logging.getLogger(__name__)

TOPICS: dict[Modality, str] = {"body": "bodies", "face": "faces"}

Convert = Callable[[Any], Frame]
"""Makes a frame of one topic's message, or raises `InputError`."""

_YOUNG_CLOCK_NS = 60 * NS_PER_S


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a bag by the first kind of topic that it has."""
    bag = Bag(path)
    for open_kind in _KINDS:
        if recording := open_kind(bag, options):
            return recording
    found = ", ".join(f"{topic} ({typename})" for topic, typename in sorted(bag.topics.items()))
    where = f" in {options.namespace}" if options.namespace else ""
    raise InputError(f"the bag has no bodies or faces{where}. Its topics: {found or 'none'}")


def choose_topic(bag: Bag, typename: str, usual_name: str, options: ReadOptions) -> str | None:
    """The one topic of this type that the user can mean."""
    topics = sorted(topic for topic, kind in bag.topics.items() if kind == typename)
    if options.namespace:
        wanted = {name.strip().strip("/") for name in options.namespace.split(",")}
        topics = [topic for topic in topics if {topic.strip("/"), _namespace(topic)} & wanted]
    _require_one_robot(topics)
    usual = [topic for topic in topics if topic.rpartition("/")[2] == usual_name]
    if len(topics) > 1 and not usual:
        raise InputError(f"the bag has {' and '.join(topics)}: choose one with --namespace")
    return next(iter(usual or topics), None)


def read_frames(
    bag: Bag, converters: dict[str, Convert], modalities: Collection[Modality]
) -> Iterator[Frame]:
    """Stream some topics as frames, in the order in which a live classifier would take them."""
    received = _received(bag, converters)
    return merged(received, modalities) if len(modalities) > 1 else (f for f, _ in received)


def _open_points(bag: Bag, options: ReadOptions) -> Recording | None:
    topics = {
        modality: topic
        for modality, name in TOPICS.items()
        if (topic := choose_topic(bag, FRAME_TYPES[modality], name, options))
    }
    if not topics:
        return None
    if not options.namespace:
        _require_one_robot(topics.values())
    converters: dict[str, Convert] = {
        topic: partial(frame_from_message, modality=modality) for modality, topic in topics.items()
    }
    name, modalities = "ros1_bag" if bag.ros1 else "ros2_bag", tuple(topics)
    return Recording(bag.path, name, modalities, partial(read_frames, bag, converters, modalities))


def _open_images(bag: Bag, options: ReadOptions) -> Recording | None:
    from emotion_perception.recordings.image_bags import open_bag

    return open_bag(bag, options)


_KINDS: tuple[Callable[[Bag, ReadOptions], Recording | None], ...] = (_open_points, _open_images)


def _namespace(topic: str) -> str:
    return topic.rpartition("/")[0].strip("/")


def _require_one_robot(topics: Collection[str]) -> None:
    namespaces = sorted({f"/{_namespace(topic)}" for topic in topics})
    if len(namespaces) > 1:
        raise InputError(
            f"the bag has {' and '.join(topics)}, perhaps from several robots: "
            f"choose with --namespace, as in --namespace {namespaces[0]}"
        )


def _received(bag: Bag, converters: dict[str, Convert]) -> Iterator[tuple[Frame, int]]:
    """Each frame with the time of its receipt. A bad message is skipped, as it would be live."""
    decoders = {topic: bag.decoder(topic) for topic in converters}
    zero_is_real: dict[str, bool] = {}
    read, skipped, cause = 0, 0, "there are none"
    for topic, _, time_ns, raw in bag.records(converters):
        try:
            frame = converters[topic](decoders[topic](raw))
        except InputError as error:
            if not skipped:
                cause = f"on {topic}, {error}"
            skipped += 1
            continue
        if not frame.stamp_ns and not frame.sequence:
            if topic not in zero_is_real:
                zero_is_real[topic] = counts_from_zero(bag, topic)
            if not zero_is_real[topic]:
                frame.stamp_ns = max(time_ns, 0)
        frame.sequence = 0
        read += 1
        yield frame, time_ns
    if not read:
        raise InputError(f"none of the bag's messages can be read: {cause}")
    if skipped:
        _log.warning("%s: skipped %d bad messages. The first: %s", bag.path, skipped, cause)


def counts_from_zero(bag: Bag, topic: str) -> bool:
    """Whether 0 is a real stamp, as in a converted file or a simulation, not a missing one."""
    decode = bag.decoder(topic)
    for record in islice(bag.records([topic]), 8):
        with suppress(InputError, AttributeError):
            if 0 < stamp_from_message(decode(record.raw).header.stamp) < _YOUNG_CLOCK_NS:
                return True
    return False


def merged(
    received: Iterable[tuple[Frame, int]], modalities: Collection[Modality]
) -> Iterator[Frame]:
    merger = Merger[Frame](modalities)
    for frame, time_ns in received:
        now_s = time_ns / NS_PER_S
        merger.push(frame, now_s)
        yield from merger.pop(now_s)
    yield from merger.pop(math.inf)
