"""Recognise a clip by its content, whatever its file's name or format."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emotion_perception.models.learning.selection import Indices
from emotion_perception.points.frames import Points

Fingerprints = NDArray[np.uint64]
"""(frames,) A hash of the points of each frame, as the sensor gave them."""

NO_FINGERPRINTS: Fingerprints = np.empty(0, np.uint64)

_KEPT_EVERY = 30
_MAX_KEPT = 200_000
"""A model's header has room for these several times over."""


def fingerprint(positions: Points) -> int:
    """A hash that is the same for either sign of a NaN or a zero, which formats do not keep."""
    plain = np.fmax(positions, np.float32(-1e30), dtype=np.float32) + np.float32(0)
    return _hash(plain.tobytes())


def file_fingerprints(path: Path) -> Fingerprints:
    """That of a still image. Unlike its tracked points, its bytes are the same on any machine."""
    return np.array([_hash(path.read_bytes())], np.uint64)


def copy_groups(clips: Sequence[Fingerprints]) -> Indices:
    """A number for each clip, which those share that have half of either's frames in common."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    distinct = [np.unique(clip) for clip in clips]
    sizes = np.array([len(own) for own in distinct])
    # Only neighbours among a frame's owners are compared, so equal clips must be neighbours.
    order = sorted(range(len(clips)), key=lambda index: distinct[index].tobytes())
    frames = np.concatenate([distinct[index] for index in order])
    by_frame = np.argsort(frames, kind="stable")
    frames, owners = frames[by_frame], np.repeat(order, sizes[order])[by_frame]
    pairs = np.column_stack([owners[:-1], owners[1:]])[frames[:-1] == frames[1:]]
    pairs, shared = np.unique(pairs, axis=0, return_counts=True)
    links = pairs[2 * shared >= sizes[pairs].min(axis=1, initial=sizes.max())]
    graph = coo_matrix((np.ones(len(links)), tuple(links.T)), shape=(len(clips),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])


def pack(clips: Sequence[Fingerprints]) -> str:
    """A sample of each clip's fingerprints, as text for a model's card."""
    # Never the first frame, which in many captures is the same pose.
    kept = np.concatenate([own[min(len(own), _KEPT_EVERY) // 2 :: _KEPT_EVERY] for own in clips])
    return base64.b64encode(np.unique(kept)[:_MAX_KEPT].astype("<u8").tobytes()).decode()


def among(clips: Sequence[Fingerprints], packed: object) -> list[bool]:
    """Whether each clip has a frame of those that `pack` kept."""
    try:
        kept = set(np.frombuffer(base64.b64decode(str(packed)), "<u8").tolist())
    except ValueError:
        kept = set()
    return [not kept.isdisjoint(own.tolist()) for own in clips]


def _hash(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), "little")
