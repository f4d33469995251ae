"""Bags of our own `bodies` and `faces`."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from emotion_perception.errors import InputError
from emotion_perception.messages import FRAME_TOPICS, FRAME_TYPES, OnSkip, frame_from_message
from emotion_perception.points.frames import Frame
from emotion_perception.points.names import Modality
from emotion_perception.recordings.bags.playback import Playback, merged
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.recording import ReadOptions, Recording


def open_bag(bag: Bag, options: ReadOptions) -> Recording | None:
    """Open a bag if it has either topic."""
    topics = {
        modality: topic
        for modality, name in FRAME_TOPICS.items()
        if (topic := _choose_topic(bag, FRAME_TYPES[modality], name, options))
    }
    if not topics:
        return None
    if not options.namespace:
        _require_one_robot(topics.values())
    return Recording(bag.path, bag.format, tuple(topics), partial(_frames, bag, topics))


def _frames(bag: Bag, topics: dict[Modality, str]) -> Iterator[Frame]:
    playback = Playback(bag)
    handlers = {topic: partial(_read, kind, playback.note) for kind, topic in topics.items()}
    return merged(playback.run(handlers), topics)


def _read(modality: Modality, on_skip: OnSkip, message: Any, received_ns: int) -> list[Frame]:
    frame = frame_from_message(message, modality, on_skip)
    if not frame.stamp_ns and not frame.sequence:
        frame.stamp_ns = received_ns
    frame.sequence = 0
    return [frame]


def _choose_topic(bag: Bag, typename: str, usual_name: str, options: ReadOptions) -> str | None:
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


def _namespace(topic: str) -> str:
    return topic.rpartition("/")[0].strip("/")


def _require_one_robot(topics: Collection[str]) -> None:
    namespaces = sorted({f"/{_namespace(topic)}" for topic in topics})
    if len(namespaces) > 1:
        raise InputError(
            f"the bag has {' and '.join(topics)}, perhaps from several robots: "
            f"choose with --namespace, as in --namespace {namespaces[0]}"
        )
