"""Any bag as topics and messages: MCAP or SQLite, as a folder or a lone file, and ROS 1."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2

from emotion_perception.errors import InputError
from emotion_perception.recordings.bags.salvage import Record, salvage
from emotion_perception.recordings.bags.types import decoder
from emotion_perception.recordings.bags.unpacking import bound_rosbags, check_packed_files

logger = logging.getLogger(__name__)

Source = Callable[[Collection[str]], Iterator[Record]]
"""Streams the records of some topics."""

# rosbags meets damage with the errors of whatever it calls: struct, YAML, SQLite, zstd and more.
_DAMAGE = Exception


class Bag:
    """A bag, whole or damaged. It holds nothing open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ros1 = path.is_file() and path.suffix.lower() in (".bag", ".active")
        self.format = "ros1_bag" if self.ros1 else "ros2_bag"
        self.topics: dict[str, str] = {}
        """The type of each topic that has messages."""
        self._sources: list[Source] = []
        bound_rosbags()
        self._add(path)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """Stream these topics' messages, still serialised, in the order of their receipt."""
        for source in self._sources:
            try:
                yield from source(topics)
            except InputError:
                raise
            except _DAMAGE as error:
                logger.warning("%s is damaged, and part of it was left out: %s", self.path, error)

    def decoder(self, topic: str) -> Callable[[bytes], Any]:
        """A function that deserialises this topic's messages, or raises `InputError`."""
        return decoder(self.topics[topic], self.ros1)

    def _add(self, path: Path) -> None:
        open_reader = partial(rosbag1.Reader if self.ros1 else rosbag2.Reader, path)
        check_packed_files(path)
        # rosbags would overlook the messages that a crash left in SQLite's log.
        if not _has_unmerged_log(path):
            with suppress(_DAMAGE), open_reader() as reader:
                self.topics |= {c.topic: c.msgtype for c in reader.connections if c.msgcount}
                self._sources.append(partial(_indexed, open_reader))
                return
        if path.is_dir():
            self._add_files(path)
            return
        topics = {record.topic: record.typename for record in salvage(path, None)}
        if not topics and path == self.path:
            raise InputError("this is not a bag, or it is cut short before its first message")
        logger.warning("%s was cut short or not closed: reading what is there", path)
        self.topics |= topics
        self._sources.append(partial(salvage, path))

    def _add_files(self, folder: Path) -> None:
        files = [file for file in folder.iterdir() if file.suffix in (".mcap", ".db3")]
        if not files:
            raise InputError("this folder is not a bag: it has no .mcap or .db3 file")
        if len({re.sub(r"_\d+$", "", file.stem) for file in files}) > 1:
            raise InputError("this folder holds several bags: name one of its files")
        logger.warning("%s was not closed properly: reading its files one by one", folder)
        for file in sorted(files, key=lambda file: (len(file.name), file.name)):
            self._add(file)


def _has_unmerged_log(path: Path) -> bool:
    logs = path.glob("*.db3-wal") if path.is_dir() else [Path(f"{path}-wal")]
    return any(log.is_file() and log.stat().st_size for log in logs)


def _indexed(open_reader: Callable[[], Any], topics: Collection[str]) -> Iterator[Record]:
    with open_reader() as reader:
        if connections := [c for c in reader.connections if c.topic in topics]:
            for connection, time_ns, raw in reader.messages(connections):
                yield Record(connection.topic, connection.msgtype, time_ns, raw)
