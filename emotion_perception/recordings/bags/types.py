"""Message types for rosbags, in today's version and in those that older bags hold."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_MESSAGE_BYTES
from emotion_perception.messages import TF_TYPE, MessageBuilder

_PACKAGE = Path(__file__).resolve().parents[2]
OURS = "emotion_perception/msg/"

# Installing copies msg/ into the package. A checkout has it one level up.
_CURRENT = next(p for p in (_PACKAGE / "definitions", _PACKAGE.parent / "msg") if p.is_dir())

RELEASED = {1: Path(__file__).with_name("v1")}
"""The folder of .msg files of each earlier format version."""

_MAX_DEFINITION_BYTES = 1 << 18
_IDL_START = "=" * 80 + "\nIDL: "
_HEADER_TYPES = ("std_msgs/msg/Header", "builtin_interfaces/msg/Time")
_ROS4HRI_PARTS = "".join(
    f"\n{'=' * 80}\nMSG: {name}\n{fields}"
    for name, fields in {
        "hri_msgs/Point": "float32 x\nfloat32 y\nfloat32 c",
        "std_msgs/Header": "builtin_interfaces/Time stamp\nstring frame_id",
        "builtin_interfaces/Time": "int32 sec\nuint32 nanosec",
    }.items()
)
_ROS4HRI = {
    f"hri_msgs/msg/{name}": f"std_msgs/Header header\n{fields}{_ROS4HRI_PARTS}".encode()
    for name, fields in {
        "Skeleton2D": "Point[18] skeleton",
        "FacialLandmarks": "Point[70] landmarks\nuint32 height\nuint32 width",
    }.items()
}
"""Humble's SQLite bags store no definitions."""
_DEFAULTS = {"string": "", "bool": False, "float32": math.nan, "float64": math.nan}


@cache
def typestore(ros1: bool, definitions: Path = _CURRENT) -> Typestore:
    """The standard messages, and ours from a folder of .msg files."""
    # The store of ROS 1 lacks it.
    types = get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF_TYPE)
    for file in definitions.glob("*.msg"):
        types.update(get_types_from_msg(file.read_text(encoding="utf-8"), OURS + file.stem))
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    store.register(types)
    return store


def message_builder(ros1: bool) -> MessageBuilder:
    """A builder of messages that `typestore` can serialise."""
    classes: dict[str, Any] = dict(typestore(ros1).types)
    if ros1:
        classes["std_msgs/msg/Header"] = partial(classes["std_msgs/msg/Header"], seq=0)
    return MessageBuilder(classes.__getitem__, pack=lambda values: values)


@lru_cache(maxsize=64)
def types_for(typename: str, ros1: bool, definition: bytes) -> Typestore:
    """Types that include this one. Unless it is ours, a bag's own definition comes first."""
    definition = definition or _ROS4HRI.get(typename, b"")
    if typename.startswith(OURS) or not definition:
        if typename not in typestore(ros1).types:
            raise InputError(f"the bag does not define {typename}, and we do not know it")
        return typestore(ros1)
    if len(definition) > _MAX_DEFINITION_BYTES:
        raise InputError(f"the definition of {typename} is past {_MAX_DEFINITION_BYTES >> 10} kB")
    try:
        text, types, store = definition.decode(errors="replace"), {}, get_typestore(Stores.EMPTY)
        for part in text.split(_IDL_START)[1:]:
            types.update(get_types_from_idl(part.partition("\n")[2]))
        store.register(types or get_types_from_msg(text, typename))
        store.get_msgdef(typename)
    except Exception as error:  # rosbags' parser raises errors of several kinds.
        raise InputError(f"the definition of {typename} is not valid: {error!s:.200}") from None
    return store


def decoder(typename: str, ros1: bool, definition: bytes = b"") -> Callable[[bytes], Any]:
    """A function that deserialises any version of a type, or raises `InputError`.

    Many bags store no definitions, so the version is the one that uses up the message's bytes.
    """
    current = partial(typestore, ros1)
    versions: list[Callable[[], Typestore]] = [current]
    if typename.startswith(OURS):
        versions += [partial(typestore, ros1, folder) for folder in RELEASED.values()]
    elif typename in current().types:
        versions.append(_realsense_viewer_types if ros1 else _galactic_types)
    else:
        versions = [partial(types_for, typename, ros1, definition)]

    def decode(raw: bytes) -> Any:
        if len(raw) > MAX_MESSAGE_BYTES and not typename.endswith("Image"):
            raise InputError(f"a message is past the limit of {MAX_MESSAGE_BYTES >> 20} MB")
        errors = []
        for version in versions:
            store = version()
            try:
                message = (store.deserialize_ros1 if ros1 else store.deserialize_cdr)(raw, typename)
            except Exception as error:  # The generated parsers raise whatever they run into.
                errors.append(error)
            else:
                return message if version is versions[0] else _upgraded(message, current())
        raise InputError(f"it is not a valid {typename}: {errors[0]}")

    return decode


@cache
def _galactic_types() -> Typestore:
    """Up to Galactic, a `Marker` had no texture."""
    return get_typestore(Stores.ROS2_GALACTIC)


@cache
def _realsense_viewer_types() -> Typestore:
    """librealsense adds the metres in one step of depth to every `Image`."""
    types, store = dict(typestore(True).fielddefs), get_typestore(Stores.EMPTY)
    constants, fields = types[name := "sensor_msgs/msg/Image"]
    types[name] = constants, [*fields, ("depth_units", (Nodetype.BASE, ("float32", 0)))]
    store.register({key: types[key] for key in (name, *_HEADER_TYPES)})
    return store


def _upgraded(value: Any, store: Typestore) -> Any:
    """Rebuild an old message of ours as today's type, with defaults for the fields it lacks."""
    if isinstance(value, list):
        return [_upgraded(item, store) for item in value]
    if not (typename := getattr(value, "__msgtype__", "")).startswith(OURS):
        return value
    fields = {
        name: _upgraded(getattr(value, name), store)
        if hasattr(value, name)
        else _default(kind, store)
        for name, kind in store.fielddefs[typename][1]
    }
    return store.types[typename](**fields)


def _default(kind: Any, store: Typestore) -> Any:
    """Empty, false or 0, and NaN for a float: the old message did not know the value."""
    node, detail = kind
    if node == Nodetype.BASE:
        return _DEFAULTS.get(detail[0], 0)
    if node == Nodetype.NAME:
        fields = store.fielddefs[detail][1]
        return store.types[detail](**{name: _default(each, store) for name, each in fields})
    item, length = detail
    items = [_default(item, store) for _ in range(length if node == Nodetype.ARRAY else 0)]
    is_numeric = item[0] == Nodetype.BASE and item[1][0] != "string"
    return np.array(items, item[1][0]) if is_numeric else items
