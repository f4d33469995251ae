"""Ids for the people of a tracker that lists them in any order."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.points.frames import Points, TrackedPoints
from emotion_perception.points.presence import MAX_GAP_NS

_FARTHEST = 0.5
"""How far someone moves from one sighting to the next at most, as a share of their size."""


class IdMatcher:
    """Gives each body the id of the nearest one that was seen just before."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[int, Points]] = {}
        self._count = 0

    def ids(self, stamp_ns: int, bodies: Sequence[Points]) -> list[str]:
        """Take one frame's bodies, each (points, 3) with NaN for missing points."""
        from scipy.optimize import linear_sum_assignment  # Most tables never need its import.

        recent = [item for item in self._last.items() if stamp_ns - item[1][0] <= MAX_GAP_NS]
        self._last = dict(sorted(recent, key=lambda item: -item[1][0])[:MAX_PEOPLE])
        known = list(self._last)
        costs = np.array([[_moved(body, self._last[name][1]) for name in known] for body in bodies])
        costs = costs.reshape(len(bodies), len(known))
        pairs = zip(*linear_sum_assignment(costs), strict=True)
        matched = {row: known[column] for row, column in pairs if costs[row, column] < _FARTHEST}
        for row, body in enumerate(bodies):
            if row not in matched:
                self._count += 1
                matched[row] = f"person{self._count}"
            self._last[matched[row]] = stamp_ns, body
        return [matched[row] for row in range(len(bodies))]


def apart(one: TrackedPoints, other: TrackedPoints) -> bool:
    """Whether these lie farther apart than someone moves in a frame."""
    distances = np.linalg.norm(one.positions - other.positions, axis=1)
    if not (both := np.isfinite(distances)).any():
        return False
    return bool(np.median(distances[both]) > 0.15 * np.ptp(one.positions[both], axis=0).max())


def _moved(body: Points, before: Points) -> float:
    distances = np.linalg.norm(body - before, axis=1)
    if not (both := np.isfinite(distances)).any():
        return _FARTHEST
    size = max(float((np.nanmax(x, 0) - np.nanmin(x, 0)).max()) for x in (body, before))
    return min(float(distances[both].mean()) / max(size, 1e-9), _FARTHEST)
