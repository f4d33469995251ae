"""Our messages as rosbags knows them, without ROS."""

from __future__ import annotations

from functools import cache, partial
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from emotion_perception.messages import MessageBuilder

_PACKAGE = Path(__file__).resolve().parents[2]


@cache
def typestore(ros1: bool) -> Typestore:
    """The standard messages and ours."""
    # Installing copies msg/ into the package. A checkout has it one level up.
    installed = _PACKAGE / "definitions"
    types = {}
    for file in (installed if installed.is_dir() else _PACKAGE.parent / "msg").glob("*.msg"):
        name = f"emotion_perception/msg/{file.stem}"
        types.update(get_types_from_msg(file.read_text(encoding="utf-8"), name))
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    store.register(types)
    return store


def message_builder(ros1: bool) -> MessageBuilder:
    """A builder of messages that `typestore` can serialise."""
    classes: dict[str, Any] = dict(typestore(ros1).types)
    if ros1:
        classes["std_msgs/msg/Header"] = partial(classes["std_msgs/msg/Header"], seq=0)
    return MessageBuilder(classes.__getitem__, pack=lambda values: values)
