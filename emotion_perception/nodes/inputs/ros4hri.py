"""One of ROS4HRI's lists of ids, with a subscription for each id on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from emotion_perception.messages import stamp_from_message
from emotion_perception.messages.ros4hri import hri_class
from emotion_perception.nodes.base.driver import DriverNode
from emotion_perception.nodes.inputs.input import Input
from emotion_perception.tracking.sensors.ros4hri import usable_ids


class TrackedIds:
    """Follows `PARENT/tracked`, and reads `PARENT/ID/TOPIC` for each id."""

    def __init__(
        self,
        node: DriverNode,
        list_topic: str,
        item: tuple[str, str],
        on_list: Callable[[int, str], None],
        on_item: Callable[[str, Any, int], None],
    ) -> None:
        """`item` is TOPIC and its type. `on_list` gets the list's stamp and frame, and `on_item`
        an id, its message and a usable stamp.
        """
        self._node, self._item, self._on_list, self._on_item = node, item, on_list, on_item
        self.list = Input(node, hri_class("hri_msgs/msg/IdsList"), list_topic, self._on_ids)
        self.parent = self.list.name.rpartition("/")[0]
        self.items: dict[str, Input] = {}

    @property
    def timed_out(self) -> bool:
        """Whether the list and all its ids are silent."""
        return all(source.timed_out for source in (self.list, *self.items.values()))

    def watch(self) -> None:
        """Drop the ids of a detector that has died, which leaves its last list standing."""
        sources = (self.list, *self.items.values())
        if self.list.timed_out and not any(source.publishers for source in sources):
            self._follow([])

    def faults(self) -> Iterator[str]:
        """What has been wrong with the ids' topics since the last call."""
        for source in self.items.values():
            if source.fault:
                yield f"bad input on {source.name}: {source.fault}"
                source.fault = ""
            elif source.timed_out and not self.list.timed_out:
                yield f"no input on {source.name}"

    def _on_ids(self, message: Any) -> None:
        ids = usable_ids(message.ids)
        if unusable := set(message.ids).difference(ids):
            self._node.complain(f"left out {min(unusable)[:40]!r}: its id is no topic name")
        self._follow(ids)
        self._on_list(stamp_from_message(message.header.stamp), message.header.frame_id)

    def _follow(self, ids: list[str]) -> None:
        topic, type_name = self._item
        for name in self.items.keys() - ids:
            self.items.pop(name).close()
        for name in ids - self.items.keys():
            path, handle = f"{self.parent}/{name}/{topic}", partial(self._on_message, name)
            self.items[name] = Input(self._node, hri_class(type_name), path, handle)

    def _on_message(self, name: str, message: Any) -> None:
        stamp_ns = self.items[name].usable_stamp_ns(stamp_from_message(message.header.stamp))
        self._on_item(name, message, stamp_ns)
