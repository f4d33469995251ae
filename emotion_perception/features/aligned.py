"""Kiforenko and Kraft's feature vector: align a clip to a reference, then describe each frame."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from emotion_perception.features import dtw
from emotion_perception.features.dtw import Series
from emotion_perception.features.movement import movement_features
from emotion_perception.features.posture import limb_rotations, posture_features
from emotion_perception.features.rotations import ROTATED_JOINTS, hierarchical_rotations
from emotion_perception.jit import kernel
from emotion_perception.points.body_frame import to_body_frame
from emotion_perception.points.face_frame import to_face_frame
from emotion_perception.points.frames import RATE_HZ, Points
from emotion_perception.points.names import NAMED_POINTS, Modality
from emotion_perception.settings import Settings, setting

_MOVEMENT = ("limb_movement", "posture_movement")
GROUPS = ("raw", "posture", *_MOVEMENT)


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

    def reference(self, raws: Iterable[Series]) -> Series:
        """What clips are aligned to: the raw channels of the longest."""
        return np.nan_to_num(stretch(max(raws, key=len), self.frames))

    def features(self, raw: Series, body: Series, reference: Series) -> Series:
        """The feature vector of a clip's `channels`. NaN for what the clip does not show."""
        groups = self.per_frame(raw, body, reference)
        if not self.steps:
            return np.concatenate(list(groups.values()), axis=None)
        pooled = [_pool(values, self.steps, name in _MOVEMENT) for name, values in groups.items()]
        return np.concatenate(pooled, axis=None)

    def per_frame(self, raw: Series, body: Series, reference: Series) -> dict[str, Series]:
        """Warp a clip onto the reference. Returns each group as (reference frames, features)."""
        frames = len(reference)
        rate_hz = RATE_HZ * max(frames - 1, 1) / max(len(raw) - 1, 1)
        raw = stretch(raw, self.frames)
        # A missing channel takes the reference's values, and so pulls the alignment little.
        comparable = _filled(raw, stretch(reference, len(raw)))
        matches = dtw.align(comparable, reference, self.metric, self.band)[1]
        groups = {"raw": dtw.warp(raw, matches)}
        if body.size and self.groups != ("raw",):
            rotations = groups["raw"].reshape(frames, len(ROTATED_JOINTS), 3)
            points = dtw.warp(stretch(body, self.frames), matches).reshape(frames, -1, 3)
            groups["posture"] = posture = posture_features(points, rotations)
            signals = (limb_rotations(rotations), posture.reshape(frames, -1, 1))
            for name, signal in zip(_MOVEMENT, signals, strict=True):
                moves = movement_features(signal, self.window_share, rate_hz)
                groups[name] = moves.reshape(frames, -1)
        return {name: values for name, values in groups.items() if name in self.groups}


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
def _filled(series: Series, others: Series) -> Series:
    """Take what (frames, channels) lacks from `others` of that shape."""
    filled = np.empty(series.shape, np.float32)
    for t in range(len(series)):
        for channel in range(series.shape[1]):
            value, other = series[t, channel], others[t, channel]
            filled[t, channel] = value if math.isfinite(value) else other
    return filled


@kernel
def _pool(values: Series, steps: int, is_movement: bool) -> Series:
    """Sum (frames, features) up for each stretch of time: a pose by its mean and spread.

    Amounts of movement, and spreads, have long tails, so their roots are taken.
    """
    steps = min(steps, len(values))
    pooled = np.empty((steps, 1 if is_movement else 2, values.shape[1]), np.float32)
    for step in range(steps):
        first, stop = step * len(values) // steps, (step + 1) * len(values) // steps
        sums, squares = np.zeros(values.shape[1]), np.zeros(values.shape[1])
        for t in range(first, stop):
            for feature in range(values.shape[1]):
                value = values[t, feature]
                value = np.float64(math.sqrt(abs(value)) if is_movement else value)
                sums[feature] += value
                squares[feature] += value * value
        for feature in range(values.shape[1]):
            pooled[step, 0, feature] = mean = sums[feature] / (stop - first)
            if not is_movement:
                variance = abs(squares[feature] / (stop - first) - mean * mean)
                pooled[step, 1, feature] = math.sqrt(math.sqrt(variance))
    return pooled
