"""Any bag as topics and messages: MCAP, SQLite or ROS 1, as a lone file or a folder of parts."""

from __future__ import annotations

import logging
import re
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.typesys.store import Typestore
from ruamel.yaml import YAML, YAMLError

from emotion_perception.errors import InputError
from emotion_perception.outputs import scratch_folder
from emotion_perception.recordings.bags.chunked import ChunkedFile
from emotion_perception.recordings.bags.containers import MCAP, ROS1
from emotion_perception.recordings.bags.sqlite import SqliteFile
from emotion_perception.recordings.bags.types import decoder, types_for
from emotion_perception.recordings.bags.unpacking import ZSTD_MAGIC, unpack, unpack_file

logger = logging.getLogger(__name__)

_PART = re.compile(r"(.*?)(?:_[-\d]{19})?(?:_(\d+))?\.(?:mcap|db3|bag)(?:\.zstd|\.active)?", re.I)
"""A bag's name, the date that ROS 1 may give each part, and the part's number."""


class BagMessage(NamedTuple):
    """One message, still serialised."""

    topic: str
    time_ns: int
    """When the recorder received it."""
    raw: bytes


class Bag:
    """A bag, whole or damaged. It holds no file open."""

    def __init__(self, path: Path) -> None:
        self.path, self.ros1 = path, False
        self._parts: list[tuple[Path, ChunkedFile | SqliteFile]] = []
        unreadable = []
        for file in _parts_of(path) if path.is_dir() else [path]:
            try:
                self._parts.append((file, self._open(file)))
            except InputError as error:
                unreadable.append(str(error) if file == path else f"{file.name}: {error}")
        if not self._parts:
            raise InputError(unreadable[0])
        for cause in unreadable:
            logger.warning("%s: left out %s", path, cause)
        if not path.is_dir() and len(listed := _listed(path.parent)) > 1 and path in listed:
            logger.warning("%s is one of %d parts: name its folder to read all", path, len(listed))
        self.format = "ros1_bag" if self.ros1 else "ros2_bag"
        self.topics = {t: kind for _, part in self._parts for t, kind in part.topics.items()}
        """The type of each topic that has messages."""

    def records(self, topics: Collection[str]) -> Iterator[BagMessage]:
        """Stream these topics' messages in the order of their receipt."""
        for _, part in self._parts:
            for topic, time_ns, raw in part.records(topics):
                # A ROS 2 message starts with a zero byte, unless it was compressed on its own.
                packed = not self.ros1 and raw.startswith(ZSTD_MAGIC)
                yield BagMessage(topic, time_ns, unpack(raw, "zstd") if packed else raw)

    def decoder(self, topic: str) -> Callable[[bytes], Any]:
        """A function that deserialises this topic's messages, or raises `InputError`."""
        return decoder(self.topics[topic], self.ros1, self._definition(topic))

    def types_of(self, topic: str) -> Typestore:
        """Types that include this topic's: today's if it is ours, else the bag's if it has them."""
        return types_for(self.topics[topic], self.ros1, self._definition(topic))

    def count(self, topics: Collection[str]) -> int:
        """How many messages these topics had, as far as that can still be told."""
        return sum(part.counts[topic] for _, part in self._parts for topic in topics)

    def damage(self) -> str:
        """What is wrong with its files, from what has been read so far. Empty if nothing is."""
        faults = []
        for file, part in self._parts:
            name = "it" if file == self.path else file.name
            if part.cut_short:
                faults.append(f"{name} was cut short or not closed")
            elif size := sum(part.damaged.values()):
                faults.append(f"{name} is damaged: about {-(-size // 1000):,} kB cannot be read")
        return "; ".join(faults)

    def _definition(self, topic: str) -> bytes:
        found = (part.definitions.get(self.topics[topic]) for _, part in self._parts)
        return next(filter(None, found), b"")

    def _open(self, file: Path) -> ChunkedFile | SqliteFile:
        whole = True
        if _magic(file).startswith(ZSTD_MAGIC):
            packed, file = file, self._scratch / str(len(self._parts))
            whole = unpack_file(packed, file)
        magic = _magic(file)
        self.ros1 |= magic.startswith(ROS1.magic)
        container = next((c for c in (MCAP, ROS1) if magic.startswith(c.magic)), None)
        if not (container or magic.startswith(b"SQLite format 3")):
            raise InputError("this is not a bag, or its first bytes are damaged")
        part = ChunkedFile(file, container) if container else SqliteFile(file)
        part.cut_short |= not whole
        return part

    @cached_property
    def _scratch(self) -> Path:
        """A folder for unpacked files, which lasts as long as this object."""
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        return stack.enter_context(scratch_folder(Path(tempfile.gettempdir())))


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _listed(folder: Path) -> list[Path]:
    """The parts that a ROS 2 bag's metadata names, or none if that cannot be read."""
    with suppress(OSError, YAMLError, LookupError, TypeError, ValueError, RecursionError):
        metadata = YAML(typ="safe").load(folder / "metadata.yaml")["rosbag2_bagfile_information"]
        return [folder / Path(name).name for name in metadata["relative_file_paths"]]
    return []


def _parts_of(folder: Path) -> list[Path]:
    listed = _listed(folder)
    if files := [file for file in listed if file.is_file()]:
        if missing := [file.name for file in listed if file not in files]:
            logger.warning("%s lacks some of its parts: %s", folder, ", ".join(missing))
        return files
    parts = {file: match for file in folder.iterdir() if (match := _PART.fullmatch(file.name))}
    # ROS's player leaves an unpacked copy beside a compressed file.
    parts = {file: match for file, match in parts.items() if Path(f"{file}.zstd") not in parts}
    if not parts:
        raise InputError("this folder holds no bag, no images and no JSON files of OpenPose")
    numbers = {int(match[2] or -1): file for file, match in parts.items()}
    if len({match[1] for match in parts.values()}) > 1 or len(numbers) < len(parts):
        raise InputError("this folder holds several bags: name one of its files")
    if gaps := max(numbers) - max(min(numbers), 0) + 1 - len(numbers.keys() - {-1}):
        logger.warning("%s lacks %d of its parts", folder, gaps)
    return [numbers[number] for number in sorted(numbers)]
