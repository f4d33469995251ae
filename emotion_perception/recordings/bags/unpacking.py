"""Decompression that stops at a limit."""

from __future__ import annotations

import bz2
import sys
from io import BytesIO
from pathlib import Path
from typing import Any

import lz4.frame

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_BAG_CHUNK_BYTES, MAX_BAG_RATIO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

OPENERS: dict[str, Any] = {"bz2": bz2.open, "lz4": lz4.frame.open, "zstd": zstd.open}
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_BLOCK_BYTES = 1 << 16


def unpack(data: bytes, compression: str) -> bytes:
    """Decompress a chunk or a message. Damaged data gives no bytes."""
    unpacked = BytesIO()
    try:
        with OPENERS[compression](BytesIO(data)) as file:
            while unpacked.write(file.read(_BLOCK_BYTES)):
                if unpacked.tell() > MAX_BAG_CHUNK_BYTES:
                    raise InputError(
                        f"a record unpacks past the limit of {MAX_BAG_CHUNK_BYTES >> 20} MB"
                    )
    except (EOFError, OSError, RuntimeError, zstd.ZstdError):
        return b""
    return unpacked.getvalue()


def unpack_file(packed: Path, target: Path) -> bool:
    """Decompress a .zstd file, up to any damage. Return whether it was whole."""
    limit = max(MAX_BAG_RATIO * packed.stat().st_size, MAX_BAG_CHUNK_BYTES)
    with zstd.open(packed) as source, target.open("wb") as file:
        try:
            while file.write(source.read1(_BLOCK_BYTES)):
                if file.tell() > limit:
                    raise InputError(
                        f"{packed.name} swells past the limit of {MAX_BAG_RATIO} times its size"
                    )
        except (EOFError, zstd.ZstdError):
            return False
    return True
