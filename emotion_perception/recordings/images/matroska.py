"""Find the frames that FFmpeg skips in a damaged MKV or WebM: the rest of a cluster, often 5 s.

A SimpleBlock (RFC 9559) is the id A3, its size, its track's number, its time in the cluster as an
int16, a byte of flags, and the frame. FFmpeg gives as a packet's `pos` that of the track's number.
"""

from __future__ import annotations

import mmap
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

_BLOCK_ID = re.compile(rb"\xa3[^\0]")
_BLOCK_HEADER = struct.Struct(">Bhx")
_NEXT_IDS = (b"\xa3", b"\xa0", b"\xec", b"\x1f", b"\x1c", b"")
"""How what follows a block begins: a block, a group, padding, a cluster, the cues, or the end."""


def with_skipped_blocks(path: Path, packets: Iterator[Any], faults: list[str]) -> Iterator[Any]:
    """Yield the packets, and once there are `faults`, also the sound blocks between them."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        last = None
        for packet in packets:
            if faults and last is not None and last.pos:
                yield from _blocks_after(data, last, len(data) if packet is None else packet.pos)
            yield (last := packet)


def _blocks_after(data: mmap.mmap, last: Any, limit: int | None) -> Iterator[Any]:
    """The blocks of this packet's track that lie whole between it and the offset `limit`."""
    if limit is None or last.pts is None:
        return
    track, last_time = _BLOCK_HEADER.unpack_from(data, last.pos)
    at = last.pos + last.size
    while match := _BLOCK_ID.search(data, at, limit):
        at = match.start() + 1
        width = 9 - data[at].bit_length()  # A size's leading zeros count its further bytes.
        start = at + width
        end = start + int.from_bytes(data[at:start], "big") - (1 << 7 * width)
        if not start + _BLOCK_HEADER.size < end <= limit or data[end : end + 1] not in _NEXT_IDS:
            continue
        own_track, time = _BLOCK_HEADER.unpack_from(data, start)
        if own_track == track:
            packet = av.Packet(data[start + _BLOCK_HEADER.size : end])
            packet.pts, packet.time_base = last.pts - last_time + time, last.time_base
            yield packet
            at = end
