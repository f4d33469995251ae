"""Hand a bag's messages to their handlers, as a live graph would."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from typing import Any

from emotion_perception.errors import InputError
from emotion_perception.messages import TF_TYPE, add_transforms, stamp_from_message
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.merging import Merger
from emotion_perception.points.names import Modality
from emotion_perception.points.tf_tree import TransformTree
from emotion_perception.recordings.bags.storage import Bag, BagMessage

logger = logging.getLogger(__name__)

Handler = Callable[[Any, int], list[Frame]]
"""Takes a message, and the stamp to use if it has none. Returns the frames that are now ready."""

_YOUNG_CLOCK_NS = 60 * NS_PER_S
_FIRST_MESSAGES = 8


class Playback:
    """One pass through a bag. Bad messages are skipped, and summed up at the end."""

    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        self._faults, self._first_fault = 0, "there are none"
        self._zero_is_real = cache(partial(_counts_from_zero, bag))

    def note(self, fault: str) -> None:
        """Count a fault of one message."""
        if not self._faults:
            self._first_fault = fault
        self._faults += 1

    def run(
        self, handlers: Mapping[str, Handler], flush: Callable[[], list[Frame]] = list
    ) -> Iterator[tuple[Frame, int]]:
        """Yield each frame with the time of its receipt. `flush` gives those that still wait.

        Bodies get their `up` from the bag's tf, as far as it had been received by then.
        """
        tree = TransformTree()
        tf_topics = [topic for topic, kind in self._bag.topics.items() if kind == TF_TYPE]
        handlers = {**handlers, **{name: partial(_on_tf, tree, name) for name in tf_topics}}
        decoders = {topic: self._bag.decoder(topic) for topic in handlers}
        sound, time_ns = False, 0
        for topic, time_ns, raw in self._records(handlers):
            faults = self._faults
            try:
                message = decoders[topic](raw)
                frames = handlers[topic](message, self._stand_in_ns(topic, message, time_ns))
            except InputError as error:
                self.note(f"on {topic}, {error}")
                continue
            for frame in frames:
                sound = sound or bool(frame.people) or self._faults == faults
                yield tree.with_up(frame), time_ns
        last = flush()
        yield from ((tree.with_up(frame), time_ns) for frame in last)
        if not (sound or last):
            raise InputError(f"none of the bag's messages can be read: {self._first_fault}")
        if self._faults:
            logger.warning(
                "%s: skipped %d bad messages, wholly or in part. The first: %s",
                *(self._bag.path, self._faults, self._first_fault),
            )

    def _records(self, topics: Collection[str]) -> Iterator[BagMessage]:
        """Warn of damage after the last record, or when the reader stops early."""
        read, lost = 0, 0
        try:
            for record in self._bag.records(topics):
                read += 1
                yield record
            lost = self._bag.count(topics) - read
        finally:
            if damage := self._bag.damage():
                counted = f", and lost at least {lost}" if lost > 0 else ""
                logger.warning("%s: %s. Read %d messages%s", self._bag.path, damage, read, counted)

    def _stand_in_ns(self, topic: str, message: Any, time_ns: int) -> int:
        header = getattr(message, "header", None)
        is_zero = header and not (header.stamp.sec or header.stamp.nanosec)
        return 0 if is_zero and self._zero_is_real(topic) else max(time_ns, 0)


def _on_tf(tree: TransformTree, topic: str, message: Any, _received_ns: int) -> list[Frame]:
    add_transforms(message, tree, static=topic.endswith("_static"))
    return []


def merged(
    received: Iterable[tuple[Frame, int]], modalities: Collection[Modality]
) -> Iterator[Frame]:
    """Put frames, with their times of receipt, in the order in which a classifier takes them."""
    if len(modalities) < 2:
        yield from (frame for frame, _ in received)
        return
    merger = Merger[Frame](modalities)
    for frame, time_ns in received:
        now_s = time_ns / NS_PER_S
        merger.push(frame, now_s)
        yield from merger.pop(now_s)
    yield from merger.pop(math.inf)


def first_message(bag: Bag, topic: str) -> Any:
    """A topic's first message that can be read. None if it has none, or is not in the bag."""
    return next(_first_messages(bag, topic), None) if topic in bag.topics else None


def _first_messages(bag: Bag, topic: str) -> Iterator[Any]:
    """Those that can be read of a topic's first few messages."""
    decode = bag.decoder(topic)
    for record in islice(bag.records([topic]), _FIRST_MESSAGES):
        with suppress(InputError):
            yield decode(record.raw)


def _counts_from_zero(bag: Bag, topic: str) -> bool:
    """Whether 0 is a real stamp, as in a converted file or a simulation, not a missing one."""
    for message in _first_messages(bag, topic):
        with suppress(InputError):
            if 0 < stamp_from_message(message.header.stamp) < _YOUNG_CLOCK_NS:
                return True
    return False
