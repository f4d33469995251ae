"""Write frames or emotions as a bag that ROS's own tools play."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.typesys.store import Typestore

from emotion_perception.errors import InputError
from emotion_perception.messages import EMOTION_TYPE, FRAME_TOPICS, FRAME_TYPES
from emotion_perception.pipeline.results import Emotion
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.stamps import jumped_back
from emotion_perception.recordings.bags.types import message_builder, typestore

_PAUSE_NS = NS_PER_S // 10
"""Between the passes of a recording that starts again."""

_METADATA_VERSION: Final = 8
"""Jazzy's, which later distributions also read."""

_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=100,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=QosTime(0, 0),
    lifespan=QosTime(0, 0),
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=QosTime(0, 0),
    avoid_ros_namespace_conventions=False,
)
_LATCHED_TOPICS = ("/tf_static", "/robot_description", "/people")
"""Their subscribers hear only a publisher that is latched."""


def write_frames(path: Path, frames: Iterable[Frame]) -> None:
    """Write /bodies and /faces."""
    builder = message_builder(is_ros1(path))
    messages = (
        (f"/{FRAME_TOPICS[f.modality]}", FRAME_TYPES[f.modality], time_ns, builder.frame(f))
        for time_ns, f in _received(frames)
    )
    write_messages(path, messages)


def write_emotions(path: Path, emotions: Iterable[Emotion]) -> None:
    """Write /emotion, each message at the time of its stamp."""
    builder = message_builder(is_ros1(path))
    write_messages(
        path, (("/emotion", EMOTION_TYPE, e.stamp_ns, builder.emotion(e)) for e in emotions)
    )


def is_ros1(path: Path) -> bool:
    """Whether a bag of this name is written for ROS 1."""
    return path.suffix.lower() == ".bag"


def _received(frames: Iterable[Frame]) -> Iterator[tuple[int, Frame]]:
    """Give each frame a time that never goes back, since bags are played in its order."""
    time_ns = offset_ns = 0
    last_ns: dict[str, int] = {}
    for frame in frames:
        # A stream that is only behind the other one, as on another clock, has not started again.
        stepped_back = frame.stamp_ns < last_ns.get(frame.modality, 0)
        last_ns[frame.modality] = frame.stamp_ns
        if stepped_back and jumped_back(time_ns, frame.stamp_ns + offset_ns):
            offset_ns = time_ns + _PAUSE_NS - frame.stamp_ns
        time_ns = max(time_ns, frame.stamp_ns + offset_ns)
        yield time_ns, frame


def write_messages(path: Path, messages: Iterable[tuple[str, str, int, Any]]) -> None:
    """Write (topic, type, time, message) to a path from `whole_file`."""
    store = typestore(is_ros1(path))
    serialize = store.serialize_ros1 if is_ros1(path) else store.serialize_cdr
    records = ((topic, kind, time_ns, serialize(m, kind)) for topic, kind, time_ns, m in messages)
    write_serialised(path, records, lambda _: store)


def write_serialised(
    path: Path, records: Iterable[tuple[str, str, int, Any]], types_of: Callable[[str], Typestore]
) -> None:
    """Write (topic, type, time, bytes). `types_of` gives the definitions for a topic."""
    suffix, connections = path.suffix.lower(), {}
    latching = {"latching": 1} if is_ros1(path) else {"offered_qos_profiles": [_LATCHED]}
    with _writer(path, suffix) as writer:
        for topic, typename, time_ns, data in records:
            if topic not in connections:
                quality = latching if topic.endswith(_LATCHED_TOPICS) else {}
                connections[topic] = writer.add_connection(
                    topic, typename, typestore=types_of(topic), **quality
                )
            writer.write(connections[topic], time_ns, data)
    # rosbags writes only folders, so a lone file is taken out of one.
    if suffix in (".mcap", ".db3"):
        next(path.with_name("bag").glob(f"*{suffix}")).rename(path)


@contextmanager
def _writer(path: Path, suffix: str) -> Iterator[Any]:
    with ExitStack() as stack:
        folder, plugin = path.with_name("bag") if suffix else path, rosbag2.StoragePlugin.MCAP
        if suffix == ".db3":
            # rosbags puts the path into a URI unescaped, so it gets a link with a plain name.
            link = Path(stack.enter_context(TemporaryDirectory()), "link")
            if set("#?%") & set(str(link)):
                raise InputError("a .db3 cannot be written while TMPDIR has #, ? or % in it")
            link.symlink_to(path.parent.resolve())
            folder, plugin = link / "bag", rosbag2.StoragePlugin.SQLITE3
        try:
            with (
                rosbag1.Writer(path)
                if suffix == ".bag"
                else rosbag2.Writer(folder, version=_METADATA_VERSION, storage_plugin=plugin)
            ) as writer:
                yield writer
        except sqlite3.OperationalError as error:  # As when the disk is full.
            raise OSError(str(error)) from error
