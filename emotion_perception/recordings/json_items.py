"""Stream the parts of a JSON file of any length."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ijson
import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_JSON_DEPTH
from emotion_perception.points.frames import Points

_CHUNK_BYTES = 1 << 16
_BRACKETS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_OTHER_BYTES = bytes(set(range(256)) - set(b"[{]}"))

MALFORMED = (KeyError, TypeError, ValueError, AttributeError, ArithmeticError)
"""What picking values out of a document of another shape raises."""


def cause_of(error: Exception) -> str:
    """Word one of `MALFORMED` for the user."""
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]


def floats(values: Any) -> Points:
    """Nested lists as float32, with NaN for null and infinity for what is too large."""
    with np.errstate(over="ignore"):
        return np.array(values, np.float32)


def is_list(path: Path) -> bool:
    """Whether the document is a list."""
    return next(_chunks(path), b"").lstrip().startswith(b"[")


def first_keys(path: Path) -> set[str]:
    """The names in a document's first few kB, which tell its format."""
    with path.open("rb") as file:
        return {key.decode() for key in re.findall(rb'"(\w+)"\s*:', file.read(4096))}


def items(path: Path, prefix: str) -> Iterator[Any]:
    """Yield the values at an ijson prefix, such as "frames.item" for each entry of `frames`."""
    found = ijson.sendable_list()
    parser = ijson.items_coro(found, prefix, use_float=True)
    try:
        for chunk in _chunks(path):
            parser.send(chunk)
            yield from found
            found.clear()
        parser.close()
    except (ijson.JSONError, UnicodeDecodeError) as error:
        raise InputError(f"this is not whole, valid JSON: {str(error).splitlines()[0]}") from None
    yield from found


def _chunks(path: Path) -> Iterator[bytes]:
    """ijson's memory grows with the square of the nesting, so that is checked first."""
    depth = 0
    with path.open("rb") as file:
        chunk = file.read(_CHUNK_BYTES).removeprefix(BOM_UTF8)
        while chunk:
            # Python writes NaN, which JSON lacks.
            chunk += file.read(2) if chunk.endswith((b"N", b"Na")) else b""
            chunk = chunk.replace(b"NaN", b"null")
            steps = np.frombuffer(chunk.translate(_BRACKETS, _OTHER_BYTES), np.int8)
            if depth + steps.cumsum().max(initial=0) > MAX_JSON_DEPTH:
                raise InputError(f"its JSON is nested deeper than the limit of {MAX_JSON_DEPTH}")
            depth += int(steps.sum())
            yield chunk
            chunk = file.read(_CHUNK_BYTES)
