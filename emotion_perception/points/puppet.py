"""A constructed figure whose body and face can be posed, for the demo and for tests."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emotion_perception.points.frames import Points
from emotion_perception.points.layouts import Layout
from emotion_perception.points.names import BODY_POINTS, FACE_POINTS

_SIDES = (("left", 1.0), ("right", -1.0))

# Millimetres to the left, up and forward. Sided points are given for the left.
_FACE_MM = {
    "brow_inner": (14, 22, 21),
    "brow_center": (40, 25, 15),
    "brow_outer": (57, 16, -2),
    "eye_inner": (18, -1, 6),
    "eye_outer": (45, 0, 0),
    "lid_upper": (32, 5.5, 9),
    "lid_lower": (33, -5.5, 8),
    "cheek": (38, -42, 11),
    "nose_wing": (15, -45, 19),
    "mouth_corner": (25, -68, 11),
    "jaw": (58, -82, -32),
    "nose_top": (0, 6, 22),
    "nose_tip": (0, -31, 44),
    "nose_bottom": (0, -47, 29),
    "lip_upper": (0, -61, 28),
    "lip_upper_inner": (0, -68.5, 24),
    "lip_lower_inner": (0, -69, 23),
    "lip_lower": (0, -79, 24),
    "chin": (0, -113, 12),
}

# How far each action moves points at full strength.
_ACTIONS_MM: dict[str, dict[str, tuple[float, float, float]]] = {
    "smile": {
        "mouth_corner": (9, 8, -6),
        "cheek": (4, 5, 1),
        "nose_wing": (2, 2, -1),
        "lid_lower": (0, 1.5, 0),
        "lip_upper": (0, 3, -1),
        "lip_upper_inner": (0, 4, -1),
        "lip_lower_inner": (0, -4, -2),
        "lip_lower": (0, -3, -2),
    },
    "brow_raise": {
        "brow_inner": (0, 7, 0),
        "brow_center": (0, 8, 0),
        "brow_outer": (0, 5, 0),
        "lid_upper": (0, 3, 0),
        "lid_lower": (0, -1, 0),
    },
    "frown": {
        "brow_inner": (-3, -12, 1),
        "brow_center": (0, -8, 0),
        "brow_outer": (0, -2, 0),
        "lid_upper": (1, -1.5, 0),
        "lid_lower": (-2, 4, 0),
        "nose_wing": (4, 4, 0),
        "mouth_corner": (-4, -5, 0),
        "lip_upper": (0, 3, 0),
        "lip_upper_inner": (0, 3, 0),
    },
    "pout": {
        "brow_inner": (-4, 9, 0),
        "brow_center": (-3, 4, 0),
        "brow_outer": (0, -4, 0),
        "lid_upper": (1, -6, 0),
        "lid_lower": (-2, 3, 0),
        "mouth_corner": (2, -6, 0),
        "lip_lower": (0, 2, 2),
    },
    "gape": {
        "mouth_corner": (-4, -7, -1),
        "lip_lower_inner": (0, -16, -4),
        "lip_lower": (0, -16, -4),
        "chin": (0, -15, -6),
        "jaw": (0, -5, -2),
    },
}


def body(
    *,
    lean_deg: float = 0,
    nod_deg: float = 0,
    arms_out_deg: ArrayLike = 8,
    arms_forward_deg: ArrayLike = 0,
    elbows_deg: ArrayLike = 10,
    legs_out_deg: ArrayLike = 0,
    legs_forward_deg: ArrayLike = 0,
    knees_deg: ArrayLike = 0,
) -> Points:
    """Pose the named body points: metres to the left, up and forward from the hips.

    A limb's angle is one number for both sides, or (left, right).
    """
    trunk = _pitch(lean_deg)
    skull = trunk @ _pitch(nod_deg)
    neck = trunk @ (0, 0.5, 0)
    at = {"hip_center": np.zeros(3), "spine": neck / 2, "shoulder_center": neck}
    at |= {"head": neck + skull @ (0, 0.18, 0), "nose": neck + skull @ (0, 0.18, 0.1)}
    limbs = (arms_out_deg, arms_forward_deg, elbows_deg, legs_out_deg, legs_forward_deg, knees_deg)
    angles = np.array([np.broadcast_to(angle, 2) for angle in limbs]).T
    for (side, sign), (out, forward, elbow, leg_out, leg_forward, knee) in zip(
        _SIDES, angles, strict=True
    ):
        arm = trunk @ _pitch(-forward) @ _roll(sign * out)
        forearm = arm @ _pitch(-elbow)
        thigh = _pitch(-leg_forward) @ _roll(sign * leg_out)
        shin = thigh @ _pitch(knee)
        chains = (
            (
                ("shoulder", neck + trunk @ (sign * 0.18, 0, 0)),
                ("elbow", arm @ (0, -0.28, 0)),
                ("wrist", forearm @ (0, -0.25, 0)),
                ("hand", forearm @ (0, -0.08, 0)),
            ),
            (
                ("hip", np.array((sign * 0.09, 0, 0))),
                ("knee", thigh @ (0, -0.42, 0)),
                ("ankle", shin @ (0, -0.40, 0)),
                ("foot", shin @ (0, -0.05, 0.12)),
            ),
        )
        for chain in chains:
            places = np.cumsum([offset for _, offset in chain], axis=0)
            at |= {f"{part}_{side}": p for (part, _), p in zip(chain, places, strict=True)}
    return np.array([at[name] for name in BODY_POINTS], np.float32)


def face(**actions: float) -> Points:
    """Pose the named face points: metres to the left, up and forward from between the eyes.

    The actions are smile, brow_raise, frown, pout and gape. Their usual strength is 1.
    The puppet has the points that every layout names. The others are NaN.
    """
    at: dict[str, NDArray[np.float64]] = {}
    for part, rest in _FACE_MM.items():
        place = np.array(rest, float)
        for action, strength in actions.items():
            place += strength * np.array(_ACTIONS_MM[action].get(part, (0, 0, 0)))
        at |= {part: place} | {f"{part}_{side}": place * (sign, 1, 1) for side, sign in _SIDES}
    unposed = np.full(3, np.nan)
    return (np.array([at.get(name, unposed) for name in FACE_POINTS]) / 1000).astype(np.float32)


def placed(
    points: NDArray[np.floating[Any]], at: ArrayLike = (0, 0.3, 2.5), turn_deg: float = 0
) -> Points:
    """Stand posed points (..., 3) before a sensor, facing it. The result is in optical axes."""
    cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    facing = np.array([[cos, 0, sin], [0, -1, 0], [sin, 0, -cos]])
    return np.asarray(points @ facing.T + np.asarray(at), np.float32)


def in_layout(named: Points, layout: Layout) -> Points:
    """Spread named points (named points, 3) over a sensor's. Those with no name are NaN."""
    positions = np.full((len(layout.points), 3), np.nan, np.float32)
    groups = [row[row >= 0] for row in layout.sources]
    for index in sorted(range(len(groups)), key=lambda index: len(groups[index])):
        group = groups[index]
        free = group[np.isnan(positions[group, 0])]
        if len(free):
            positions[free] = (named[index] * len(group) - np.nansum(positions[group], 0)) / len(
                free
            )
    return positions


def _pitch(degrees: float) -> NDArray[np.float64]:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])


def _roll(degrees: float) -> NDArray[np.float64]:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
