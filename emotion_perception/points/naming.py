"""Pick the named points out of a sensor's."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import MIN_CONFIDENCE, NO_CONFIDENCES, Points, TrackedPoints
from emotion_perception.points.names import NAMED_POINTS

_MAX_COORDINATE = 1e7

_LIMB_PARTS = ("elbow", "wrist", "hand", "knee", "ankle", "foot")
_IS_LIMB = {
    modality: np.array([name.startswith(_LIMB_PARTS) for name in names])
    for modality, names in NAMED_POINTS.items()
}


def named_points(person: TrackedPoints) -> Points:
    """Return (named points, 3), with NaN for those that are missing."""
    return _gather(
        person.positions,
        NO_CONFIDENCES if person.confidences is None else person.confidences,
        person.layout.sources,
        _IS_LIMB[person.layout.modality],
        # A relative shape may well have a joint at its origin.
        person.space != "relative",
    )


@kernel
def shows_someone(named: Points) -> bool:
    """False for all zeros or all NaN, which trackers send for a slot that holds nobody."""
    for value in named.ravel():  # noqa: SIM110 (numba has no generator expressions)
        if math.isfinite(value) and value != 0:
            return True
    return False


@kernel
def _gather(
    positions: Points,
    confidences: Points,
    sources: NDArray[np.int64],
    is_limb: NDArray[np.bool_],
    zero_is_missing: bool,
) -> Points:
    named = np.empty((len(sources), 3), np.float32)
    for row in range(len(sources)):
        total, count = (0.0, 0.0, 0.0), 0.0
        for column in range(sources.shape[1]):
            source = sources[row, column]
            if source < 0:
                break
            p = v.point(positions, source)
            size = abs(p[0]) + abs(p[1]) + abs(p[2])
            guessed = is_limb[row] and len(confidences) and confidences[source] < MIN_CONFIDENCE
            if guessed or not size < _MAX_COORDINATE or (zero_is_missing and size == 0):
                p = (math.nan, math.nan, math.nan)
            total, count = v.add(total, p), count + 1
        v.store(named, row, v.times(total, 1.0 / count))
    return named
