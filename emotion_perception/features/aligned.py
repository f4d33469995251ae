"""Kiforenko and Kraft's feature vector: align a clip to a reference, then describe each frame."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from emotion_perception.features import dtw
from emotion_perception.features.dtw import Series
from emotion_perception.features.movement import movement_features
from emotion_perception.features.posture import limb_rotations, posture_features
from emotion_perception.features.rotations import ROTATED_JOINTS, hierarchical_rotations
from emotion_perception.points.body_frame import to_body_frame
from emotion_perception.points.face_frame import to_face_frame
from emotion_perception.points.frames import Points
from emotion_perception.points.names import BODY_POINTS, NAMED_POINTS, Modality

GROUPS = ("raw", "posture", "limb_movement", "posture_movement")


def channels(clip: Points, modality: Modality, points: Sequence[str]) -> tuple[Series, Series]:
    """Return the raw channels of a clip, and its points in the person's frame: (frames, ...) each.

    A body's raw channels are its joints' rotations, and a face's are its points' coordinates.
    Only the given `points` are looked at.
    """
    used = [NAMED_POINTS[modality].index(name) for name in points]
    if modality == "face":
        coordinates = to_face_frame(clip)[:, used].reshape(len(clip), -1)
        return np.ascontiguousarray(coordinates), np.empty((len(clip), 0), np.float32)
    masked = np.full_like(clip, np.nan)
    masked[:, used] = clip[:, used]
    body = to_body_frame(masked)
    return hierarchical_rotations(body).reshape(len(clip), -1), body.reshape(len(clip), -1)


def aligned_features(
    raw: Series,
    body: Series,
    reference: Series,
    groups: Sequence[str],
    metric: str,
    band: int,
    window_share: float,
) -> Series:
    """Warp a clip's `channels` onto a finite reference. Returns (reference frames, features)."""
    # A missing channel takes the reference's mean, and so pulls the alignment nowhere.
    comparable = np.where(np.isfinite(raw), raw, reference.mean(axis=0))
    matches = dtw.align(comparable, reference, metric, band)[1]
    raw, frames = dtw.warp(raw, matches), len(reference)
    parts = {"raw": raw}
    if body.size and set(groups) != {"raw"}:
        rotations = raw.reshape(frames, len(ROTATED_JOINTS), 3)
        points = dtw.warp(body, matches).reshape(frames, len(BODY_POINTS), 3)
        parts["posture"] = posture = posture_features(points, rotations)
        parts["limb_movement"] = movement_features(limb_rotations(rotations), window_share)
        parts["posture_movement"] = movement_features(posture.reshape(frames, -1, 1), window_share)
    chosen = [part.reshape(frames, -1) for group, part in parts.items() if group in groups]
    return np.concatenate(chosen, axis=1)


def in_steps(features: Series, steps: int) -> Series:
    """Average (frames, features) over `steps` equal stretches of time. 0 keeps every frame."""
    if not 0 < steps < len(features):
        return features
    starts = np.arange(steps + 1) * len(features) // steps
    return np.asarray(np.add.reduceat(features, starts[:-1]) / np.diff(starts)[:, None], np.float32)
