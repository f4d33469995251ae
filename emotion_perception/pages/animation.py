"""Frame a moving body or face for the player, and pack it small."""

from __future__ import annotations

import base64
import zlib
from typing import Any

import numpy as np

from emotion_perception.points.frames import RATE_HZ, Points, frame_count
from emotion_perception.points.names import NAMED_POINTS, Modality, both
from emotion_perception.points.strokes import STROKES

Animation = dict[str, Any]

_HALF_VIEW = 250
"""Steps from the middle of the picture to its edge. One is about a pixel."""
_MISSING = -32768
_FOLLOW_S = {"body": 4.0, "face": 0.5}
"""The view drifts after a person this slowly, so that a jump or a step back still shows."""

_DRAWN = {
    modality: list(dict.fromkeys(name for stroke in strokes for name in stroke))
    for modality, strokes in STROKES.items()
}
_PLACES = {
    modality: np.array([NAMED_POINTS[modality].index(name) for name in names])
    for modality, names in _DRAWN.items()
}
_SHOULDERS = [_DRAWN["body"].index(name) for name in both("shoulder")]

FORMAT = {
    **{"rate": RATE_HZ, "halfView": _HALF_VIEW, "missing": _MISSING},
    **{"points": _DRAWN, "strokes": STROKES},
}
"""What the player needs to know of every animation."""


def drawn_points(modality: Modality, named: Points) -> Points:
    """Keep the points that are drawn, out of (frames, named points, 3)."""
    return named.take(_PLACES[modality], axis=1)


def make_animation(modality: Modality, drawn: Points, start_s: float = 0.0) -> Animation:
    """Pack (frames, drawn points, 3) at `RATE_HZ`, as deflated steps from frame to frame."""
    # Only a body with depth can be turned, so the others need no z.
    solid = modality == "body" and bool(np.nan_to_num(drawn[..., 2]).any())
    view = _followed(modality, drawn)
    view = _fitted(_facing(view) if solid else view[..., :2])
    steps = np.nan_to_num(np.rint(view).clip(-32767, 32767), nan=_MISSING).astype("<i2")
    changes = np.diff(steps, axis=0, prepend=np.zeros_like(steps[:1])).reshape(len(steps), -1)
    return {
        "modality": modality,
        "start": round(start_s, 3),
        "frames": len(drawn),
        "axes": view.shape[2],
        "changes": base64.b64encode(zlib.compress(changes.T.tobytes())).decode(),
    }


def _followed(modality: Modality, drawn: Points) -> Points:
    from scipy.ndimage import uniform_filter1d

    sums = np.nansum(drawn, axis=1, keepdims=True, dtype=float)
    counts = np.isfinite(drawn).sum(axis=1, keepdims=True, dtype=float)
    sums, counts = uniform_filter1d([sums, counts], frame_count(_FOLLOW_S[modality]), axis=1)
    return np.asarray(drawn - sums / np.maximum(counts, 1e-6), np.float32)


def _facing(body: Points) -> Points:
    """Turn a body about the vertical until, on average, it faces the viewer."""
    x, _, z = np.nansum(body[:, _SHOULDERS[0]] - body[:, _SHOULDERS[1]], axis=0)
    angle = np.arctan2(z, x)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(body @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], np.float32))


def _fitted(view: Points) -> Points:
    """Centre and scale to fill the picture. A few stray points may fall outside."""
    known = view[np.isfinite(view).all(axis=2)]
    if not len(known):
        return view
    low, high = np.quantile(known, (0.001, 0.999), axis=0)
    return np.asarray((view - (low + high) / 2) * (2 * _HALF_VIEW / ((high - low).max() or 1)))
