"""Copy a bag with our messages in today's version, since ROS cannot play the older ones."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.outputs import whole_file
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.bags.types import OURS, typestore
from emotion_perception.recordings.bags.writing import is_ros1, write_serialised
from emotion_perception.recordings.recording import naming
from emotion_perception.recordings.writing import output_suffix

logger = logging.getLogger(__name__)


def upgrade_bag(source: str | Path, target: str | Path, overwrite: bool = False) -> None:
    """Write every topic with its own name and times. Other packages' messages are not changed."""
    output_suffix(target)
    with naming(Path(source)):
        bag = Bag(Path(source))
        if bag.ros1 != is_ros1(Path(target)):
            raise InputError("a copy of all topics cannot change between ROS 1 (.bag) and ROS 2")
    stores = {}
    for topic in bag.topics:
        try:
            stores[topic] = bag.types_of(topic)
        except InputError as error:
            logger.error("%s: left out %s: %s", source, topic, error)
    with whole_file(target, overwrite) as scratch:
        write_serialised(scratch, _messages(bag, list(stores)), stores.__getitem__)
    if damage := bag.damage():
        logger.warning("%s: %s. The copy has what could be read", source, damage)


def _messages(bag: Bag, topics: list[str]) -> Iterator[tuple[str, str, int, bytes]]:
    store = typestore(bag.ros1)
    serialize = store.serialize_ros1 if bag.ros1 else store.serialize_cdr
    decoders = {topic: bag.decoder(topic) for topic in topics if bag.topics[topic].startswith(OURS)}
    skipped = 0
    with naming(bag.path):
        for topic, time_ns, raw in bag.records(topics):
            typename = bag.topics[topic]
            try:
                data = serialize(decoders[topic](raw), typename) if topic in decoders else raw
            except InputError:
                skipped += 1
            else:
                yield topic, typename, time_ns, bytes(data)
    if skipped:
        logger.warning("%s: left out %d messages that cannot be read", bag.path, skipped)
