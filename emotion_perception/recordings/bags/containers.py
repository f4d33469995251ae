"""The records of MCAP files (mcap.dev/spec) and ROS 1 bags (wiki.ros.org/Bags/Format/2.0).

A parser takes bytes and an offset, and returns a record and the offset after it.
It raises `EOFError` where the bytes end too early, and one of `DAMAGE` where they are no record.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from mmap import mmap
from typing import NamedTuple

from emotion_perception.points.frames import NS_PER_S

Buffer = bytes | mmap

DAMAGE = (ValueError, LookupError, struct.error)


class Schema(NamedTuple):
    number: int
    typename: str
    definition: bytes = b""


class Connection(NamedTuple):
    number: int
    topic: str
    schema: int | str
    """The number of its `Schema`, or the type's name itself."""
    definition: bytes = b""


class Message(NamedTuple):
    connection: int
    time_ns: int
    start: int
    end: int


class Chunk(NamedTuple):
    """A run of records, which may be compressed."""

    start: int
    end: int
    compression: str = ""
    crc: int = 0


class ChunkIndex(NamedTuple):
    """Follows a chunk, and says what it holds of one connection."""

    connection: int
    messages: int
    first_ns: int


Item = Schema | Connection | Message | Chunk | ChunkIndex | None


class Container(NamedTuple):
    magic: bytes
    parse: Callable[[Buffer, int, int], tuple[Item, int]]
    record_start: re.Pattern[bytes]
    """Where to try again after damage."""
    is_closed: Callable[[Buffer], bool]


def _take(data: Buffer, at: int, limit: int, length: str = "<I") -> tuple[int, int]:
    """The start and end of a value that has its length in front."""
    start = at + struct.calcsize(length)
    if start > limit or (end := start + struct.unpack_from(length, data, at)[0]) > limit:
        raise EOFError
    return start, end


def _text(data: Buffer, at: int, limit: int) -> tuple[str, int]:
    start, end = _take(data, at, min(limit, at + 4096))
    return data[start:end].decode(), end


_MCAP_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _MESSAGE_INDEX = range(2, 8)


def _parse_mcap(data: Buffer, at: int, limit: int) -> tuple[Item, int]:
    kind = data[at]
    if not kind:
        raise ValueError
    if kind == _CHUNK:
        # Its records may run past the limit: half a plain chunk still gives messages.
        compression, end = _text(data, at + 37, limit)
        if end + 8 > limit:
            raise EOFError
        length, crc = struct.unpack_from("<Q24xI", data, at + 1)
        start, size = end + 8, struct.unpack_from("<Q", data, end)[0]
        if size > length or not re.fullmatch(r"\w*", compression):
            raise ValueError
        return Chunk(start, start + size, compression, crc), max(start + size, at + 9 + length)
    start, end = _take(data, at + 1, limit, "<Q")
    if end == start or (kind == _MESSAGE and end - start < 22):
        raise ValueError
    if kind == _MESSAGE:
        connection, _, time_ns = struct.unpack_from("<HIQ", data, start)
        return Message(connection, time_ns, start + 22, end), end
    if kind == _FOOTER:
        return None, end + len(_MCAP_MAGIC)
    if kind not in (_SCHEMA, _CHANNEL, _MESSAGE_INDEX):
        return None, end
    (number,) = struct.unpack_from("<H", data, start)
    if kind == _SCHEMA:
        typename, at = _text(data, start + 2, end)
        _, at = _take(data, at, end)  # The encoding, which the definition itself shows.
        return Schema(number, typename, data[slice(*_take(data, at, end))]), end
    if kind == _CHANNEL:
        (schema,) = struct.unpack_from("<H", data, start + 2)
        return Connection(number, _text(data, start + 4, end)[0], schema), end
    times = [time for time, _ in struct.iter_unpack("<QQ", data[start + 6 : end])]
    return ChunkIndex(number, len(times), min(times)) if times else None, end


_ROS1_MESSAGE, _ROS1_INDEX, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x04", b"\x05", b"\x07"


def _ros1_fields(data: Buffer, at: int, limit: int) -> tuple[dict[bytes, bytes], int]:
    fields = {}
    at, header_end = _take(data, at, limit)
    while at < header_end:
        start, at = _take(data, at, min(header_end, at + (1 << 20)))
        name, value = data[start:at].split(b"=", 1)
        fields[name] = value
    return fields, header_end


def _parse_ros1(data: Buffer, at: int, limit: int) -> tuple[Item, int]:
    fields, at = _ros1_fields(data, at, limit)
    if (kind := fields[b"op"]) == _ROS1_CHUNK:
        end = at + 4 + struct.unpack_from("<I", data, at)[0]
        compression = {b"none": "", b"bz2": "bz2", b"lz4": "lz4"}[fields[b"compression"]]
        return Chunk(at + 4, end, compression), end
    start, end = _take(data, at, limit)
    if kind not in (_ROS1_MESSAGE, _ROS1_INDEX, _ROS1_CONNECTION):
        return None, end
    (number,) = struct.unpack("<I", fields[b"conn"])
    if kind == _ROS1_MESSAGE:
        sec, nanosec = struct.unpack("<II", fields[b"time"])
        return Message(number, sec * NS_PER_S + nanosec, start, end), end
    if kind == _ROS1_CONNECTION:
        details = _ros1_fields(data, at, limit)[0]
        typename = details[b"type"].decode().replace("/", "/msg/")
        definition = details.get(b"message_definition", b"")
        return Connection(number, fields[b"topic"].decode(), typename, definition), end
    times = [s * NS_PER_S + ns for s, ns, _ in struct.iter_unpack("<III", data[start:end])]
    return ChunkIndex(number, len(times), min(times)) if times else None, end


def _ros1_is_closed(data: Buffer) -> bool:
    """Closing writes the place of the index into the first record."""
    match = re.search(rb"(?s)index_pos=(.{8})", data[:256])
    return bool(match and 0 < int.from_bytes(match[1], "little") <= len(data))


MCAP = Container(
    _MCAP_MAGIC,
    _parse_mcap,
    re.compile(rb"(?s)[\x03-\x07\x0f](?!\0{4}).{4}\0{4}"),
    lambda data: data[-8:] == _MCAP_MAGIC,
)
ROS1 = Container(
    b"#ROSBAG V2.0\n",
    _parse_ros1,
    re.compile(rb"(?s)[^\0].\0\0[^\0]\0\0\0(?:op|conn|compression|chunk_pos|time|ver)="),
    _ros1_is_closed,
)
