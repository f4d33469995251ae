"""The hierarchical rotations of 16 joints, derived from positions.

As in the Kinect SDK, a joint's rotation is that of the bone that ends at it, against its parent
bone. It is a rotation vector in radians, and zero for someone who stands with arms hanging.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import Points
from emotion_perception.points.names import JOINT

_LEFT, _UP, _DOWN, _FORWARD = (1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1)


class _Bone(NamedTuple):
    parent: str
    rest: tuple[float, float, float]
    stand_in: str = ""
    """Ends the bone where the joint itself is missing."""
    twist: tuple[str, str, tuple[float, float, float]] | None = None
    """Two points that show the bone's turn about itself, and their direction at rest."""


_BONES = {
    "spine": _Bone("hip_center", _UP),
    "shoulder_center": _Bone("spine", _UP, twist=("shoulder_right", "shoulder_left", _LEFT)),
    "head": _Bone("shoulder_center", _UP, twist=("head", "nose", _FORWARD)),
    **{
        name: bone
        for side, outward in (("left", (1, 0, 0)), ("right", (-1, 0, 0)))
        for name, bone in {
            f"shoulder_{side}": _Bone("shoulder_center", outward),
            f"elbow_{side}": _Bone(f"shoulder_{side}", _DOWN),
            f"hand_{side}": _Bone(f"elbow_{side}", _DOWN, f"wrist_{side}"),
            f"hip_{side}": _Bone("hip_center", outward),
            f"knee_{side}": _Bone(f"hip_{side}", _DOWN),
            f"foot_{side}": _Bone(f"knee_{side}", _DOWN, f"ankle_{side}"),
        }.items()
    },
}

ROTATED_JOINTS = ("hip_center", *_BONES)
"""The 16 joints, each after its parent."""

_LINKS = np.array(
    [
        (
            *(ROTATED_JOINTS.index(bone.parent), JOINT[bone.parent]),
            *(JOINT[name], JOINT[bone.stand_in or name]),
            *((JOINT[bone.twist[0]], JOINT[bone.twist[1]]) if bone.twist else (-1, -1)),
        )
        for name, bone in _BONES.items()
    ]
)
_RESTS = np.array(
    [(bone.rest, bone.twist[2] if bone.twist else (0, 0, 0)) for bone in _BONES.values()],
    np.float32,
)
_HIP_LEFT, _HIP_RIGHT = JOINT["hip_left"], JOINT["hip_right"]


@kernel
def hierarchical_rotations(body: Points) -> Points:
    """From (frames, points, 3) in the body frame to (frames, 16, 3). NaN for a missing bone."""
    rotations = np.empty((len(body), len(_LINKS) + 1, 3), np.float32)
    axes = np.empty((len(_LINKS) + 1, 3, 3), np.float32)
    for t in range(len(body)):
        frame = body[t]
        # The pelvis has no bone of its own: it turns and tilts with the line of the hips.
        hips = v.sub(v.point(frame, _HIP_LEFT), v.point(frame, _HIP_RIGHT))
        upright = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
        rotation, turned = _swing(upright, upright[0], hips)
        v.store(rotations[t], 0, rotation)
        _store_axes(axes[0], turned)
        for index in range(len(_LINKS)):
            parent, start, end, stand_in, twist_from, twist_to = _LINKS[index]
            tip = v.point(frame, end if v.known(v.point(frame, end)) else stand_in)
            rest = v.point(_RESTS[index], 0)
            inherited = (
                v.point(axes[parent], 0),
                v.point(axes[parent], 1),
                v.point(axes[parent], 2),
            )
            rotation, turned = _swing(inherited, rest, v.sub(tip, v.point(frame, start)))
            if twist_from >= 0:
                shown = v.seen_in(
                    turned, v.sub(v.point(frame, twist_to), v.point(frame, twist_from))
                )
                unturned = v.point(_RESTS[index], 1)
                twist = math.atan2(v.dot(shown, v.cross(rest, unturned)), v.dot(shown, unturned))
                if math.isfinite(twist):
                    rotation = v.add(rotation, v.times(rest, twist))
                    turned = _turn(turned, rest, math.cos(twist), math.sin(twist))
            v.store(rotations[t], index + 1, rotation)
            _store_axes(axes[index + 1], turned)
    return rotations


@kernel
def _swing(axes: v.Axes, rest: v.Vector, bone: v.Vector) -> tuple[v.Vector, v.Axes]:
    """The least rotation that takes `rest` to `bone`, seen in `axes`; and the axes after it."""
    local = v.unit(v.seen_in(axes, bone))
    if not v.known(local):
        return local, axes
    normal = v.cross(rest, local)
    cos, sin = v.dot(rest, local), v.norm(normal)
    # A bone straight along its rest, or straight back, shows no axis. No rest points forward.
    axis = v.times(normal, 1 / sin) if sin > 0 else (0.0, 0.0, 1.0)
    return v.times(axis, math.atan2(sin, cos)), _turn(axes, axis, cos, sin)


@kernel
def _turn(axes: v.Axes, local_axis: v.Vector, cos: float, sin: float) -> v.Axes:
    x, y, z = axes
    a, b, c = local_axis
    axis = v.add(v.add(v.times(x, a), v.times(y, b)), v.times(z, c))
    return _rotate(x, axis, cos, sin), _rotate(y, axis, cos, sin), _rotate(z, axis, cos, sin)


@kernel
def _rotate(a: v.Vector, axis: v.Vector, cos: float, sin: float) -> v.Vector:
    """By Rodrigues' formula."""
    across = v.add(v.times(a, cos), v.times(v.cross(axis, a), sin))
    return v.add(across, v.times(axis, v.dot(axis, a) * (1 - cos)))


@kernel
def _store_axes(table: Points, axes: v.Axes) -> None:
    for row in range(3):
        v.store(table, row, axes[row])
