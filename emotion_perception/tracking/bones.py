"""Keep each limb at the length that it has shown so far. The network's limbs stretch by a fifth."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.points.layouts import BLAZEPOSE


def joints(*parts: str) -> NDArray[np.int64]:
    """The index of each part's left joint, then its right."""
    names = [f"{side}_{part}" for part in parts for side in ("left", "right")]
    return np.array([BLAZEPOSE.points.index(name) for name in names])


_STARTS = joints("shoulder", "hip", "elbow", "knee", "shoulder")
_ENDS = joints("elbow", "knee", "wrist", "ankle", "hip")
_UPPER, _LOWER = slice(0, 4), slice(4, 8)
_TIPS = joints("pinky", "index", "thumb", "heel", "foot_index")
_TIPS_LIMB = [0, 1] * 3 + [2, 3] * 2

_MEMORY_S = 10.0

_DEPTH_VARIANCE = 9.0
"""The variance of a joint along the line of sight, against that across it."""


class BoneLengths:
    """Learns one body's proportions, which depend on neither its distance nor its unit."""

    def __init__(self) -> None:
        self._proportions = np.ones(len(_STARTS))
        self._evidence = np.zeros(len(_STARTS))
        self._last_s = 0.0

    def __call__(self, time_s: float, shape: Points, visibility: Points) -> Points:
        """Take (33, 3) as seen from the origin. Return it with limbs of steady length."""
        measured = np.linalg.norm(shape[_ENDS] - shape[_STARTS], axis=1)
        weights = np.minimum(visibility[_STARTS], visibility[_ENDS]) + 0.01
        size = (weights @ measured) / (weights @ self._proportions)
        self._evidence = self._evidence * np.exp((self._last_s - time_s) / _MEMORY_S) + weights
        self._proportions += weights / self._evidence * (measured / size - self._proportions)
        self._last_s = time_s
        lengths = (self._proportions * size)[:, None]

        held = shape.copy()
        for limbs in (_UPPER, _LOWER):
            starts, ends = _STARTS[limbs], _ENDS[limbs]
            # An end follows its start along its own line of sight, and so stays on its pixel.
            end = shape[ends] * (held[starts, 2:] / shape[starts, 2:])
            held[ends] = held[starts] + _stretched(end - held[starts], _unit(end), lengths[limbs])
        held[_TIPS] += (held[_ENDS[_LOWER]] - shape[_ENDS[_LOWER]])[_TIPS_LIMB]
        return held


def _stretched(bones: Points, sight: Points, lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bring (n, 3) to `lengths` (n, 1), mostly by changing what the image does not show."""
    norms = np.linalg.norm(bones, axis=1, keepdims=True) + 1e-9
    along = (bones * sight).sum(axis=1, keepdims=True)
    extra = _DEPTH_VARIANCE - 1
    growth = np.log(lengths / norms).clip(-0.2, 0.2) / (1 + extra * (along / norms) ** 2)
    return _unit(bones + sight * along * np.expm1(extra * growth)) * lengths


def _unit(vectors: Points) -> Points:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
