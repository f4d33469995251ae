"""Limits on how far a compressed bag may unpack. rosbags sets none."""

from __future__ import annotations

import bz2
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import lz4.frame
from rosbags.rosbag1 import reader as ros1_reader
from rosbags.rosbag2 import reader as ros2_reader
from rosbags.rosbag2 import storage_mcap

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_BAG_CHUNK_BYTES, MAX_BAG_RATIO

_BLOCK_BYTES = 1 << 20

# The standard library's, or its backport.
_zstd = vars(storage_mcap)["zstd"]


def bound_rosbags() -> None:
    """Give rosbags decompressors that stop at the limit. It has no option for that."""
    storage_mcap.DECOMPRESSORS.update(lz4=_bounded(lz4.frame.open), zstd=_bounded(_zstd.open))
    ros1_reader.decompressors.update(lz4=_bounded(lz4.frame.open), bz2=_bounded(bz2.open))
    vars(ros2_reader)["zstd"] = SimpleNamespace(open=_zstd.open, decompress=_bounded(_zstd.open))


def check_packed_files(folder: Path) -> None:
    """Refuse files that were compressed whole, before rosbags fills the disk with them."""
    for path in folder.glob("*.zstd"):
        left = max(MAX_BAG_RATIO * path.stat().st_size, MAX_BAG_CHUNK_BYTES)
        # Damage is for the reader to report.
        with suppress(EOFError, _zstd.ZstdError), _zstd.open(path) as file:
            while left >= 0 and (block := file.read(_BLOCK_BYTES)):
                left -= len(block)
        if left < 0:
            raise InputError(f"{path.name} swells past the limit of {MAX_BAG_RATIO} times its size")


def _bounded(open_packed: Callable[[BytesIO], Any]) -> Callable[..., bytes]:
    def unpack(data: bytes, _stated_size: int = 0) -> bytes:
        unpacked = BytesIO()
        with open_packed(BytesIO(data)) as file:
            while unpacked.write(file.read(_BLOCK_BYTES)):
                if unpacked.tell() > MAX_BAG_CHUNK_BYTES:
                    raise InputError(
                        f"a record unpacks past the limit of {MAX_BAG_CHUNK_BYTES >> 20} MB"
                    )
        return unpacked.getvalue()

    return unpack
