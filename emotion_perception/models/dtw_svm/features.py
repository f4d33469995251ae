"""Kiforenko and Kraft's feature vector: align a clip to a reference, then describe each frame."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emotion_perception.jit import kernel
from emotion_perception.models.dtw_svm.dtw import Reference, warp
from emotion_perception.models.dtw_svm.movement import MEASURES, movement_features
from emotion_perception.models.dtw_svm.posture import (
    LIMBS,
    POSTURE_FEATURES,
    limb_rotations,
    posture_features,
)
from emotion_perception.models.dtw_svm.rotations import ROTATED_JOINTS, hierarchical_rotations
from emotion_perception.models.series import Series
from emotion_perception.points.body_frame import to_body_frame
from emotion_perception.points.face_frame import to_face_frame
from emotion_perception.points.frames import RATE_HZ, Points
from emotion_perception.points.names import NAMED_POINTS, Modality
from emotion_perception.settings import Settings, setting

GROUPS = ("raw", "posture", "limb_movement", "posture_movement")
"""The paper's groups of features. The last three are its meta-features."""

TRAJECTORY = "trajectory"
"""Our own group. It is compared by DTW, and adds only its extent to the feature vector."""


def _members(group: str, names: Iterable[str], width: int) -> dict[str, tuple[str, slice]]:
    return {name: (group, slice(i * width, (i + 1) * width)) for i, name in enumerate(names)}


MEMBERS = {
    **_members("raw", ROTATED_JOINTS, 3),
    **_members("posture", POSTURE_FEATURES, 1),
    **_members("limb_movement", (f"limb_{name}" for name in MEASURES), len(LIMBS)),
    **_members("posture_movement", (f"posture_{m}" for m in MEASURES), len(POSTURE_FEATURES)),
}
"""Each joint and each meta-feature: its group, and its columns there."""

Channels = tuple[Series, Series]
"""What `channels` returns."""

_ROUNDING = 1e-11
"""Less variance than this is none. Its root would pass for a feature, as in a straight spine."""


def channels(clip: Points, modality: Modality, points: tuple[str, ...]) -> Channels:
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

    groups: tuple[str, ...] = setting(
        (*GROUPS, TRAJECTORY),
        "The groups of features, or single joints and meta-features",
        choices=(*GROUPS, TRAJECTORY, *MEMBERS),
    )
    frames: int = setting(
        64,
        "Clips are stretched to this length before DTW; 0 leaves it all to DTW",
        between=(0, 300),
    )
    metric: str = setting("euclidean", "DTW's distance", choices=("euclidean", "manhattan"))
    band: int = setting(6, "DTW's Sakoe-Chiba band in frames; 0 for none", between=(0, 1000))
    raw_alignment: str = setting(
        "shared",
        "Raw features share that alignment, or have their own, by Manhattan distance with no band",
        choices=("shared", "manhattan"),
    )
    openness: str = setting("hand", "The point that shows an open arm", choices=("hand", "wrist"))
    rate: str = setting(
        "clip",
        "Rates of change are per second of the clip as recorded, or as aligned",
        choices=("clip", "aligned"),
    )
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
        parts: list[ArrayLike] = []
        for group, values in self.per_frame(raw, body, reference).items():
            pooled = (_pooled(part, group) for part in _stretches(values, self.steps))
            parts += pooled if self.steps else [values]
        if TRAJECTORY in self.groups:
            points = body if body.size else raw
            middle = points.mean(axis=0)
            parts += [points.max(axis=0) - middle, middle - points.min(axis=0)]
        return np.concatenate(parts, axis=None, dtype=np.float32)

    def per_frame(self, raw: Series, body: Series, reference: Reference) -> dict[str, Series]:
        """Warp a clip onto the reference. Returns each group as (reference frames, features)."""
        columns = _columns(self.groups if body.size else ("raw",) * ("raw" in self.groups))
        rate_hz, found = RATE_HZ, {}
        if self.rate == "clip":
            rate_hz *= max(len(reference.frames) - 1, 1) / max(len(raw) - 1, 1)
        raw = stretch(raw, self.frames)
        # Where the clip has no value it takes the reference's, which pulls DTW the least.
        filled = np.where(np.isfinite(raw), raw, stretch(reference.frames, len(raw)))
        if columns.keys() - {"raw"} or self.raw_alignment == "shared":
            matches = reference.align(filled, self.metric, self.band)[1]
            found["raw"] = warp(raw, matches)
        if columns.keys() - {"raw"}:
            shape = (len(reference.frames), -1, 3)
            rotations = found["raw"].reshape(shape)
            points = warp(stretch(body, len(raw)), matches).reshape(shape)
            found["posture"] = posture_features(points, rotations, self.openness == "hand")
            moving = (limb_rotations(rotations), found["posture"].reshape(*shape[:2], 1))
            for group, signals in zip(GROUPS[2:], moving, strict=True):
                if group in columns:
                    movement = movement_features(signals, self.window_share, rate_hz)
                    found[group] = movement.reshape(len(movement), -1)
        if "raw" in columns and self.raw_alignment == "manhattan":
            found["raw"] = warp(raw, reference.align(filled, "manhattan")[1])
        return {group: found[group][:, chosen] for group, chosen in columns.items()}


@cache
def _columns(names: tuple[str, ...]) -> dict[str, slice | NDArray[np.int64]]:
    """The groups that these groups and `MEMBERS` touch, in the paper's order, with the columns."""
    columns: dict[str, slice | NDArray[np.int64]] = {}
    for group in GROUPS:
        spans = [span for name, (of, span) in MEMBERS.items() if of == group and name in names]
        if group in names or spans:
            columns[group] = slice(None) if group in names else np.r_[tuple(spans)]
    return columns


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


def _stretches(values: Series, steps: int) -> list[Series]:
    steps = min(steps, len(values))
    return [values[k * len(values) // steps : (k + 1) * len(values) // steps] for k in range(steps)]


def _pooled(values: Series, group: str) -> ArrayLike:
    """The mean and spread of a pose's (frames, features), or the mean of amounts of movement.

    Spreads and amounts have long tails, so their roots are taken.
    """
    if group in GROUPS[2:]:
        return np.asarray(np.sqrt(abs(values)).mean(axis=0))
    variance = values.var(axis=0, dtype=np.float64)
    return values.mean(axis=0), (variance * (variance > _ROUNDING)) ** 0.25
