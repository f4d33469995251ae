"""Kiforenko and Kraft's feature vector: align a clip to a reference, then describe each frame."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from emotion_perception.features.dtw import Matches, Reference, warp
from emotion_perception.features.movement import movement_features
from emotion_perception.features.posture import limb_rotations, posture_features
from emotion_perception.features.rotations import hierarchical_rotations
from emotion_perception.features.series import Series
from emotion_perception.jit import kernel
from emotion_perception.points.body_frame import to_body_frame
from emotion_perception.points.face_frame import to_face_frame
from emotion_perception.points.frames import RATE_HZ, Points
from emotion_perception.points.names import NAMED_POINTS, Modality
from emotion_perception.settings import Settings, setting

GROUPS = ("raw", "posture", "limb_movement", "posture_movement")

_ROUNDING = 1e-11
"""Less variance than this is none. Its root would pass for a feature, as in a straight spine."""


def channels(clip: Points, modality: Modality, points: tuple[str, ...]) -> tuple[Series, Series]:
    """Return the raw channels of a clip, and its points in the person's frame: (frames, ...) each.

    A body's raw channels are its joints' rotations, and a face's are its points' coordinates.
    Only the given `points` are looked at.
    """
    if modality == "face":
        coordinates = to_face_frame(clip)[:, _places(modality, points)].reshape(len(clip), -1)
        return np.ascontiguousarray(coordinates), np.empty((len(clip), 0), np.float32)
    body = to_body_frame(clip * _body_mask(points))
    return hierarchical_rotations(body).reshape(len(clip), -1), body.reshape(len(clip), -1)


@cache
def _places(modality: Modality, points: tuple[str, ...]) -> NDArray[np.int64]:
    return np.array([NAMED_POINTS[modality].index(name) for name in points])


@cache
def _body_mask(points: tuple[str, ...]) -> Points:
    """(body points, 3): 1 for these points, and NaN for the others."""
    mask = np.full((len(NAMED_POINTS["body"]), 3), np.nan, np.float32)
    mask[_places("body", points)] = 1
    return mask


@dataclass(frozen=True)
class AlignmentSettings(Settings):
    """How a clip's channels become one feature vector."""

    groups: tuple[str, ...] = setting(GROUPS, "The groups of features", choices=GROUPS)
    frames: int = setting(
        64,
        "Clips are stretched to this length before DTW; 0 leaves it all to DTW",
        between=(0, 300),
    )
    metric: str = setting("euclidean", "DTW's distance", choices=("euclidean", "manhattan"))
    band: int = setting(6, "DTW's Sakoe-Chiba band in frames; 0 for none", between=(0, 1000))
    window_share: float = setting(
        0.2, "The movement features' window, as a share of the clip", between=(0.01, 1)
    )
    steps: int = setting(
        1, "Stretches of time that features are pooled over; 0 keeps each frame", between=(0, 64)
    )

    def reference(self, raws: Iterable[Series]) -> Reference:
        """What clips are aligned to: the raw channels of the longest."""
        return Reference(np.nan_to_num(stretch(max(raws, key=len), self.frames)))

    def features(self, raw: Series, body: Series, reference: Reference) -> Series:
        """The feature vector of a clip's `channels`. NaN for what the clip does not show."""
        groups = self.per_frame(raw, body, reference)
        if not self.steps:
            return np.concatenate(list(groups.values()), axis=None)
        poses = ("raw" in groups) + ("posture" in groups)
        return _pool(tuple(groups.values()), poses, self.steps)

    def per_frame(self, raw: Series, body: Series, reference: Reference) -> dict[str, Series]:
        """Warp a clip onto the reference. Returns each group as (reference frames, features)."""
        rate_hz = RATE_HZ * max(len(reference.frames) - 1, 1) / max(len(raw) - 1, 1)
        raw = stretch(raw, self.frames)
        matches = reference.align(_comparable(raw, reference.frames), self.metric, self.band)[1]
        found: tuple[Series, ...] = (warp(raw, matches),)
        if body.size and self.groups != ("raw",):
            found += _meta_features(found[0], body, matches, self.window_share, rate_hz)
        return {GROUPS[i]: values for i, values in enumerate(found) if GROUPS[i] in self.groups}


@kernel
def stretch(series: Series, frames: int) -> Series:
    """Interpolate (any length, channels) to (frames, channels). 0 leaves it as it is."""
    if frames in (0, len(series)):
        return series
    stretched = np.empty((frames, series.shape[1]), np.float32)
    for t in range(frames):
        place = t * (len(series) - 1) / max(frames - 1, 1)
        before, after = series[int(place)], series[min(int(place) + 1, len(series) - 1)]
        share = np.float32(place % 1)
        for channel in range(series.shape[1]):
            stretched[t, channel] = before[channel] + share * (after[channel] - before[channel])
    return stretched


@kernel
def _comparable(raw: Series, reference: Series) -> Series:
    """(frames, channels) with the reference's values where it has none, which pull DTW little."""
    others, filled = stretch(reference, len(raw)), np.empty(raw.shape, np.float32)
    for t in range(len(raw)):
        for channel in range(raw.shape[1]):
            value, other = raw[t, channel], others[t, channel]
            filled[t, channel] = value if math.isfinite(value) else other
    return filled


@kernel
def _meta_features(
    raw: Series, body: Series, matches: Matches, window_share: float, rate_hz: float
) -> tuple[Series, Series, Series]:
    """The last three `GROUPS`, as (frames, features).

    `raw` is warped already. `body` is as `channels` gave it.
    """
    frames = len(raw)
    rotations = raw.reshape(frames, -1, 3)
    points = warp(stretch(body, matches[-1, 0] + 1), matches).reshape(frames, -1, 3)
    posture = posture_features(points, rotations)
    limbs = movement_features(limb_rotations(rotations), window_share, rate_hz)
    postures = movement_features(posture.reshape(frames, -1, 1), window_share, rate_hz)
    return posture, limbs.reshape(frames, -1), postures.reshape(frames, -1)


@kernel
def _pool(groups: tuple[Series, ...], poses: int, steps: int) -> Series:
    """Sum each group's (frames, features) up for each stretch of time, all in one flat vector.

    The first `poses` groups give means and spreads. The others are amounts of movement, and give
    means alone. Those amounts, and spreads, have long tails, so their roots are taken.
    """
    frames, width = len(groups[0]), 0
    steps = min(steps, frames)
    for index in range(len(groups)):
        width += groups[index].shape[1] * (2 if index < poses else 1)
    pooled, at = np.empty(steps * width, np.float32), 0
    sums, squares = np.empty(width), np.empty(width)
    for index in range(len(groups)):
        values = groups[index]
        count = values.shape[1]
        for step in range(steps):
            first, stop = step * frames // steps, (step + 1) * frames // steps
            for feature in range(count):
                sums[feature] = squares[feature] = 0
            for t in range(first, stop):
                for feature in range(count):
                    value = values[t, feature]
                    value = np.float64(value if index < poses else math.sqrt(abs(value)))
                    sums[feature] += value
                    squares[feature] += value * value
            for feature in range(count):
                pooled[at + feature] = mean = sums[feature] / (stop - first)
                if index < poses:
                    variance = abs(squares[feature] / (stop - first) - mean * mean)
                    pooled[at + count + feature] = math.sqrt(
                        math.sqrt(variance * (variance > _ROUNDING))
                    )
            at += 2 * count if index < poses else count
    return pooled
