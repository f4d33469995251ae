"""A NumPy array of (frames, points, 2 or 3), identified by its number of points."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tokenize import TokenError

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame, Points
from emotion_perception.points.layouts import BVH, LAYOUTS, Layout
from emotion_perception.recordings.inference import infer_convention
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.rows import Convention, Observation, even_stamps, gather

_BLOCK_FRAMES = 256

# The first layout of each count. 21 points are more often a hand than our own named points.
_BY_COUNT = {
    len(layout.points): layout for layout in reversed(LAYOUTS.values()) if layout is not BVH
}


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a .npy file. Its points must make a person, unless the layout is given."""
    layout = _layout(_map(path).shape[1], options)
    convention = infer_convention(
        path, layout, _blocks(path), options, check_shape=not options.layout
    )
    even_stamps([0], options.fps)
    return Recording(
        path, "npy", (layout.modality,), partial(_frames, path, convention, options.fps)
    )


def _map(path: Path) -> np.memmap[tuple[int, ...], np.dtype[np.generic]]:
    try:
        # Mapping never unpickles, and never believes a header that claims more than is there.
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(f"this is not a whole .npy array of numbers: {error}") from None
    if array.dtype.kind not in "fiu" or array.ndim != 3 or array.shape[2] not in (2, 3):
        raise InputError(
            f"the array must be numbers in the shape (frames, points, 2 or 3), "
            f"not {array.dtype} in the shape {array.shape}"
        )
    return array


def _layout(count: int, options: ReadOptions) -> Layout:
    if options.layout:
        layout = LAYOUTS[options.layout]
        if len(layout.points) != count:
            raise InputError(f"{layout.name} has {len(layout.points)} points, the array {count}")
        return layout
    if count not in _BY_COUNT:
        known = ", ".join(f"{len(layout.points)} {name}" for name, layout in LAYOUTS.items())
        raise InputError(f"{count} points do not identify a --layout: we know {known}")
    return _BY_COUNT[count]


def _blocks(path: Path) -> Iterator[Points]:
    for start in range(0, len(_map(path)), _BLOCK_FRAMES):
        # A new map for each block lets go of the pages that were read.
        with np.errstate(all="ignore"):
            block = np.array(_map(path)[start : start + _BLOCK_FRAMES], dtype=np.float32)
        yield block


def _frames(path: Path, convention: Convention, fps: float) -> Iterator[Frame]:
    return gather(_observations(path, convention, fps))


def _observations(path: Path, convention: Convention, fps: float) -> Iterator[Observation]:
    for index, block in enumerate(_blocks(path)):
        start = index * _BLOCK_FRAMES
        yield from convention.observations(
            even_stamps(range(start, start + len(block)), fps), block
        )
