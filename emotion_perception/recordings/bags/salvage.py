"""Read a bag from the front, up to where a crash cut it. rosbags needs the index at its end."""

from __future__ import annotations

import sqlite3
import struct
from collections.abc import Collection, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rosbags.rosbag1.reader import Header, RecordType, decompressors, normalize
from rosbags.rosbag2.storage_mcap import DECOMPRESSORS, read_string
from rosbags.typesys.msg import normalize_msgtype

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_BAG_CHUNK_BYTES
from emotion_perception.points.frames import NS_PER_S

_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 3, 4, 5, 6


class Record(NamedTuple):
    """One message, still serialised."""

    topic: str
    typename: str
    time_ns: int
    """When the recorder received it."""
    raw: bytes


def salvage(path: Path, topics: Collection[str] | None) -> Iterator[Record]:
    """Stream the whole messages of these topics, or of all, in the order they were written."""
    with path.open("rb") as file:
        magic = file.read(5)
        read = {b"\x89MCAP": _mcap, b"#ROSB": _ros1, b"SQLit": _sqlite}.get(magic)
        try:
            for record in read(path, file) if read else ():
                if topics is None or record.topic in topics:
                    yield record
        except InputError:
            raise
        except Exception:  # The cut, from whichever parser or decompressor runs into it.
            return


def _read(file: BinaryIO, size: int) -> bytes:
    if size > MAX_BAG_CHUNK_BYTES or len(data := file.read(size)) < size:
        raise EOFError
    return data


def _mcap(_path: Path, file: BinaryIO) -> Iterator[Record]:
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    file.seek(8)
    for kind, record in _mcap_records(file):
        (number,) = struct.unpack("<H", record.read(2))
        if kind == _MCAP_SCHEMA:
            schemas[number] = read_string(record)
        elif kind == _MCAP_CHANNEL:
            (schema,) = struct.unpack("<H", record.read(2))
            channels[number] = read_string(record), schemas.get(schema, "")
        elif kind == _MCAP_MESSAGE:
            _, time_ns, _ = struct.unpack("<IQQ", record.read(20))
            yield Record(*channels[number], time_ns, record.read())


def _mcap_records(file: BinaryIO) -> Iterator[tuple[int, BytesIO]]:
    while head := file.read(9):
        kind, size = struct.unpack("<BQ", head)
        if kind != _MCAP_CHUNK:
            yield kind, BytesIO(_read(file, size))
            continue
        _, _, unpacked_size, _, name_size = struct.unpack("<QQQII", file.read(32))
        compression = _read(file, name_size).decode()
        (size,) = struct.unpack("<Q", file.read(8))
        # A plain chunk's records simply follow, so even half a chunk gives some.
        if compression:
            unpacked = DECOMPRESSORS[compression](_read(file, size), unpacked_size)
            yield from _mcap_records(BytesIO(unpacked))


def _ros1(_path: Path, file: BinaryIO) -> Iterator[Record]:
    connections: dict[int, tuple[str, str]] = {}
    file.readline(64)
    for header, data in _ros1_records(file):
        kind = header.get_uint8("op")
        if kind == RecordType.CONNECTION:
            fields = Header.read(BytesIO(struct.pack("<I", len(data)) + data))
            topic, typename = header.get_string("topic"), fields.get_string("type")
            connections[header.get_uint32("conn")] = normalize(topic), normalize_msgtype(typename)
        elif kind == RecordType.MSGDATA:
            sec, nanosec = struct.unpack("<II", header["time"])
            yield Record(*connections[header.get_uint32("conn")], sec * NS_PER_S + nanosec, data)


def _ros1_records(file: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    while file.read(1):
        file.seek(-1, 1)
        header = Header.read(file)
        (size,) = struct.unpack("<I", file.read(4))
        if header.get_uint8("op") != RecordType.CHUNK:
            yield header, _read(file, size)
        elif (compression := header.get_string("compression")) != "none":
            yield from _ros1_records(BytesIO(decompressors[compression](_read(file, size))))


def _sqlite(path: Path, _file: BinaryIO) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        query = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
        for number, time_ns, raw in database.execute(query):
            topic, typename = topics[number]
            yield Record(str(topic), str(typename), int(time_ns), raw)
