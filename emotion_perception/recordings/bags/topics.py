"""Any of a bag's topics, such as a robot's events: listed, or read as times and texts."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.messages import FRAME_TYPES, stamp_from_message
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.recordings.bags import ros4hri
from emotion_perception.recordings.bags.camera_topics import (
    IMAGE_TYPES,
    MARKERS_TOPIC,
    MARKERS_TYPE,
)
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.recording import naming

logger = logging.getLogger(__name__)

_HEADER_TYPE = "std_msgs/msg/Header"
_LONGEST_LIST = 8
_LATENCY_NS = NS_PER_S
"""A sensor whose stamps are nearer than this to their receipt is on the recorder's clock."""
_OLDEST_EVENT_NS = 60 * NS_PER_S
"""An event may be stamped with its onset, long before it is sent."""


class BagTopic(NamedTuple):
    """A topic that has messages."""

    name: str
    type: str
    messages: int


def bag_topics(path: str | Path) -> list[BagTopic]:
    """List a bag's topics by name."""
    with naming(Path(path)):
        bag = Bag(Path(path))
        return [BagTopic(name, bag.topics[name], bag.count([name])) for name in sorted(bag.topics)]


def topic_texts(path: str | Path, topic: str) -> list[tuple[int, str]]:
    """Each message's time, on the clock of the recording's frames, and its content as text.

    The time is the header's stamp, or else that of receipt. A `Header` alone gives its `frame_id`,
    one field besides the header gives its value, and several give "name=value, name=value".
    """
    with naming(Path(path)):
        bag = Bag(Path(path))
        name = next((t for t in bag.topics if t.strip("/") == topic.strip("/")), None)
        if name is None:
            raise InputError(
                f"it has no messages on {topic}, but on {', '.join(sorted(bag.topics))}"
            )
        clock, decode = _SensorClock(bag), bag.decoder(name)
        texts, faults = [], []
        for record in bag.records([name]):
            try:
                message = decode(record.raw)
                stamp_ns, text = _stamp_ns(message), _text(message)
            except InputError as error:
                faults.append(error)
                stamp_ns, text = 0, ""
            texts.append((clock.place(stamp_ns, record.time_ns), text))
    if faults:
        logger.warning("%s: %d messages on %s have no text: %s", path, len(faults), name, faults[0])
    if damage := bag.damage():
        logger.warning("%s: %s, so messages on %s may be missing", path, damage, name)
    return sorted(texts, key=lambda pair: pair[0])


class _SensorClock:
    """How far the stamps of a bag's points or images lie ahead of their times of receipt."""

    def __init__(self, bag: Bag) -> None:
        kinds = (*FRAME_TYPES.values(), MARKERS_TYPE, *IMAGE_TYPES, *ros4hri.TYPES.values())
        topics = (
            topic for kind in kinds for topic in sorted(bag.topics) if bag.topics[topic] == kind
        )
        found = next(filter(None, (list(_leads(bag, topic)) for topic in topics)), [(0, 0)])
        self._times_ns, self._leads_ns = np.array(found, np.int64).T

    def place(self, stamp_ns: int, time_ns: int) -> int:
        """Put a message with this stamp, or 0, and this time of receipt on the sensor's clock."""
        index = int(np.searchsorted(self._times_ns, time_ns, "right"))
        near = np.sort(self._leads_ns[max(index - 2, 0) : index + 1])
        lead_ns = int(near[len(near) // 2])
        lead_ns = lead_ns if abs(lead_ns) >= _LATENCY_NS else 0
        # The stamp may be on the sensor's clock, on the recorder's, or on neither.
        as_placed = min(stamp_ns, stamp_ns + lead_ns, key=lambda ns: abs(time_ns + lead_ns - ns))
        is_known = stamp_ns and abs(time_ns + lead_ns - as_placed) < _OLDEST_EVENT_NS
        return as_placed if is_known else time_ns + lead_ns


def _leads(bag: Bag, topic: str) -> Iterator[tuple[int, int]]:
    decode = bag.decoder(topic)
    if bag.topics[topic] == MARKERS_TYPE and not topic.endswith(MARKERS_TOPIC):
        return
    for record in bag.records([topic]):
        with suppress(InputError):
            message = decode(record.raw)
            if stamp_ns := _stamp_ns(next(iter(getattr(message, "markers", ())), message)):
                yield record.time_ns, stamp_ns - record.time_ns


def _stamp_ns(message: Any) -> int:
    stamp = getattr(getattr(message, "header", message), "stamp", None)
    return stamp_from_message(stamp) if hasattr(stamp, "nanosec") else 0


def _text(value: Any) -> str:
    if isinstance(value, list | np.ndarray):
        is_short = len(value) <= _LONGEST_LIST
        return f"[{', '.join(map(_text, value))}]" if is_short else f"[{len(value)} values]"
    if not dataclasses.is_dataclass(value):
        return f"{value:g}" if isinstance(value, float | np.floating) else str(value)
    parts = {
        field.name: getattr(value, field.name)
        for field in dataclasses.fields(value)
        # rosbags makes fields of the constants too, and gives an empty message a placeholder.
        if field.default is dataclasses.MISSING and not field.name.startswith("structure_needs")
    }
    if getattr(value, "__msgtype__", "") == _HEADER_TYPE:
        return str(parts["frame_id"])
    shown = {name: _text(part) for name, part in parts.items() if name not in ("header", "stamp")}
    if len(shown) == 1:
        return next(iter(shown.values()))
    return ", ".join(
        f"{name}=({text})" if dataclasses.is_dataclass(parts[name]) else f"{name}={text}"
        for name, text in shown.items()
    )
