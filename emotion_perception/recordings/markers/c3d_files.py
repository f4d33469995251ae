"""C3D, the binary format of Vicon, Qualisys and other motion capture."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import c3d
import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Points
from emotion_perception.recordings.markers.marker_sets import find_subjects, marker_frames
from emotion_perception.recordings.recording import MAX_FPS, ReadOptions, Recording
from emotion_perception.recordings.rows import even_stamps, rate_to_use

logger = logging.getLogger(__name__)

_BLOCK_FRAMES = 256


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a .c3d file."""
    with path.open("rb") as file, _reading():
        reader = c3d.Reader(file)
        labels, own_fps = _labels(reader)[: reader.point_used], float(reader.point_rate)
    find_subjects(labels)
    fps = rate_to_use(path, own_fps if 0 < own_fps <= MAX_FPS else 0, options.fps)
    blocks = partial(_blocks, path, fps)
    return Recording(path, "c3d", ("body",), partial(marker_frames, labels, blocks, options))


def _labels(reader: Any) -> list[str]:
    """One parameter holds 255 labels at most, and others hold the rest."""
    labels = list(map(str, np.ravel(reader.point_labels)))
    for number in count(2):
        if (more := reader.get(f"POINT:LABELS{number}")) is None:
            break
        labels += map(str, np.ravel(more.string_array))
    return labels


def _blocks(path: Path, fps: float) -> Iterator[tuple[list[int], Points]]:
    with path.open("rb") as file:
        with _reading():
            reader = c3d.Reader(file)
            frames, stated, done = reader.read_frames(), int(reader.frame_count), 0
        while True:
            with _reading():
                points = np.array([points for _, points, _ in islice(frames, _BLOCK_FRAMES)])
            if not len(points):
                break
            # A residual below 0 marks a point that was not seen.
            markers = np.where(points[..., 3:4] < 0, np.nan, points[..., :3]).astype(np.float32)
            yield even_stamps(range(done, done + len(points)), fps), markers
            done += len(points)
    if done < stated:
        logger.warning("%s: cut short after %d of its %d frames", path, done, stated)


@contextmanager
def _reading() -> Iterator[None]:
    """The library warns of every parameter that a file lacks, and raises whatever it runs into."""
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield
    except Exception as error:
        raise InputError(f"this is not a C3D file, or it is damaged: {error!s:.200}") from None
