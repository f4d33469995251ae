"""A NumPy array of (frames, points, 2 to 4), identified by its number of points."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tokenize import TokenError

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame, Points
from emotion_perception.points.layouts import COCO_17, LAYOUTS, Layout, layouts_with
from emotion_perception.recordings.inference import first_people, infer_convention, most_human
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.rows import Convention, Observation, even_stamps, gather

_BLOCK_FRAMES = 256
_FEWEST_PIXELS = 20


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a .npy file. Its points must make a person, unless the layout is given."""
    layouts = _layouts(_map(path).shape[1], options)
    sample = first_people(layouts[0], _blocks(path))
    axes = _axes(layouts, sample, options)
    layout = most_human(layouts, sample[..., axes])
    convention = infer_convention(
        layout, [sample[..., axes]], options, check_shape=not options.layout
    )
    even_stamps([0], options.fps)
    read = partial(_frames, path, convention, axes, options.fps)
    return Recording(path, "npy", (layout.modality,), read)


def _axes(layouts: list[Layout], sample: Points, options: ReadOptions) -> list[int]:
    """Which of a point's numbers are x, y and perhaps z. One that is left is its confidence."""
    if sample.shape[2] != 3 or options.units not in ("", "px"):
        return [0, 1, 2][: sample.shape[2]]
    values = np.nan_to_num(sample)
    if not (values[..., 2].any() and 0 <= values[..., 2].min() <= values[..., 2].max() < 1.5):
        return [0, 1, 2]
    if np.abs(values[..., :2]).max() > _FEWEST_PIXELS:
        return [0, 1]
    if COCO_17 not in layouts or not 0 <= values[..., :2].min() <= values[..., :2].max() <= 1:
        return [0, 1, 2]
    # MoveNet gives y before x. Shoulders lie below the nose.
    drop = np.median(values[:, 5:7, :2].mean(axis=1) - values[:, 0, :2], axis=0)
    return [1, 0] if drop[0] > abs(drop[1]) and not options.axes else [0, 1]


def _map(path: Path) -> np.memmap[tuple[int, ...], np.dtype[np.generic]]:
    try:
        # Mapping never unpickles, and never believes a header that claims more than is there.
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(f"this is not a whole .npy array of numbers: {error}") from None
    # Networks give each frame an axis for its batch, and one for its people.
    while array.ndim > 3 and array.shape[1] == 1:
        array = array[:, 0]  # type: ignore[assignment, unused-ignore]
    if array.dtype.kind not in "fiu" or array.ndim != 3 or array.shape[2] not in (2, 3, 4):
        raise InputError(
            f"the array must be numbers in the shape (frames, points, 2 to 4), "
            f"not {array.dtype} in the shape {array.shape}"
        )
    return array


def _layouts(count: int, options: ReadOptions) -> list[Layout]:
    if options.layout:
        layout = LAYOUTS[options.layout]
        if len(layout.points) != count:
            raise InputError(f"{layout.name} has {len(layout.points)} points, the array {count}")
        return [layout]
    if not layouts_with(count):
        known = ", ".join(f"{len(layout.points)} {name}" for name, layout in LAYOUTS.items())
        raise InputError(f"{count} points do not identify a --layout: we know {known}")
    return layouts_with(count)


def _blocks(path: Path) -> Iterator[Points]:
    for start in range(0, len(_map(path)), _BLOCK_FRAMES):
        # A new map for each block lets go of the pages that were read.
        with np.errstate(all="ignore"):
            block = np.array(_map(path)[start : start + _BLOCK_FRAMES], dtype=np.float32)
        yield block


def _frames(path: Path, convention: Convention, axes: list[int], fps: float) -> Iterator[Frame]:
    def observations() -> Iterator[Observation]:
        for index, block in enumerate(_blocks(path)):
            start = index * _BLOCK_FRAMES
            stamps_ns = even_stamps(range(start, start + len(block)), fps)
            has_scores = block.shape[2] > len(axes)
            scores = np.nan_to_num(block[..., -1], nan=1).clip(0, 1) if has_scores else None
            yield from convention.observations(stamps_ns, block[..., axes], confidences=scores)

    return gather(observations())
