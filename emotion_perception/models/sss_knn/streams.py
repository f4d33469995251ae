"""Chanthaphan et al.'s motion streams: each pair's distance, over the path between the pair."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import SettingError
from emotion_perception.jit import kernel
from emotion_perception.models.series import Series
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import Points
from emotion_perception.points.names import (
    FACS_POINTS,
    NAMED_POINTS,
    TRUNK_AND_ARMS,
    Modality,
)

DEFAULT_POINTS: dict[Modality, tuple[str, ...]] = {"body": TRUNK_AND_ARMS, "face": FACS_POINTS}

# Each part's parent. A pair of neighbours says nothing, since its distance is its path, so the
# face's edges avoid the gaps that matter: between the lids, and between the lips.
_PARENTS: dict[Modality, dict[str, str]] = {
    "body": {
        **{"shoulder_center": "hip_center", "spine": "hip_center", "hip": "hip_center"},
        **{"head": "shoulder_center", "nose": "head", "shoulder": "shoulder_center"},
        **{"elbow": "shoulder", "wrist": "elbow", "hand": "wrist"},
        **{"knee": "hip", "ankle": "knee", "foot": "ankle"},
    },
    "face": {
        **{"brow_inner": "nose_top", "brow_outer": "brow_inner", "lid_upper": "brow_outer"},
        **{"nose_wing": "nose_top", "cheek": "nose_wing", "lid_lower": "cheek"},
        **{"mouth_corner": "cheek", "lip_upper": "nose_top"},
        **{"chin": "nose_top", "lip_lower": "chin"},
        **{"brow_center": "brow_inner", "eye_inner": "nose_top", "eye_outer": "eye_inner"},
        **{"nose_tip": "nose_top", "nose_bottom": "nose_tip", "jaw": "chin"},
        **{"lip_upper_inner": "lip_upper", "lip_lower_inner": "lip_lower"},
    },
}


def skeleton(modality: Modality) -> dict[str, str]:
    """Each named point's parent. The root has none."""
    names = NAMED_POINTS[modality]
    return {
        child + side: parent + side if parent + side in names else parent
        for child, parent in _PARENTS[modality].items()
        for side in ("", "_left", "_right")
        if child + side in names
    }


class Streams:
    """Measures the streams of a set of named points."""

    def __init__(self, modality: Modality, points: Sequence[str]) -> None:
        names, parents = NAMED_POINTS[modality], skeleton(modality)
        allowed = {*parents, *parents.values()}
        if len(set(points)) < max(3, len(points)) or not allowed.issuperset(points):
            choices = ", ".join(name for name in names if name in allowed)
            raise SettingError(f"points takes three or more different ones of: {choices}")
        self.pairs = tuple(combinations(points, 2))
        self._parents = np.array([names.index(parents.get(name, name)) for name in names])
        self._ends = np.array([[names.index(name) for name in pair] for pair in self.pairs])
        # An edge is known by its child. A path is the edges above one end, but not above both.
        paths = [sorted(_above(a, parents) ^ _above(b, parents)) for a, b in self.pairs]
        self._edges = np.array([names.index(child) for path in paths for child in path])
        self._stops = np.cumsum([0, *map(len, paths)])

    def measure(self, clip: Points) -> Series:
        """From (frames, named points, 3) to (frames, pairs). NaN where a path is broken."""
        return _measure(clip, self._parents, self._ends, self._edges, self._stops)


def _above(name: str, parents: dict[str, str]) -> set[str]:
    return {name} | _above(parents[name], parents) if name in parents else set()


@kernel
def _measure(
    clip: Points,
    parents: NDArray[np.int64],
    ends: NDArray[np.int64],
    edges: NDArray[np.int64],
    stops: NDArray[np.int64],
) -> Series:
    streams = np.empty((len(clip), len(ends)), np.float32)
    lengths = np.empty(len(parents))
    for t in range(len(clip)):
        frame = clip[t]
        for child in range(len(parents)):
            lengths[child] = v.distance(v.point(frame, child), v.point(frame, parents[child]))
        for pair in range(len(ends)):
            path = 0.0
            for edge in range(stops[pair], stops[pair + 1]):
                path += lengths[edges[edge]]
            direct = v.distance(v.point(frame, ends[pair, 0]), v.point(frame, ends[pair, 1]))
            streams[t, pair] = direct / path
    return streams
