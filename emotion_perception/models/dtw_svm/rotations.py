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

_COUNT = len(ROTATED_JOINTS)

# The pelvis has no bone of its own: it turns and tilts with the line of the hips. Its parent is the
# body frame, whose axes follow the joints' in the table.
_LINKS = np.array(
    [(_COUNT, JOINT["hip_right"], JOINT["hip_left"], JOINT["hip_left"], -1, -1)]
    + [
        (
            *(ROTATED_JOINTS.index(bone.parent), JOINT[bone.parent]),
            *(JOINT[name], JOINT[bone.stand_in or name]),
            *((JOINT[bone.twist[0]], JOINT[bone.twist[1]]) if bone.twist else (-1, -1)),
        )
        for name, bone in _BONES.items()
    ]
)
_RESTS = np.array(
    [(_LEFT, (0, 0, 0))]
    + [(bone.rest, bone.twist[2] if bone.twist else (0, 0, 0)) for bone in _BONES.values()],
    float,
)


@kernel
def hierarchical_rotations(body: Points) -> Points:
    """From (frames, points, 3) in the body frame to (frames, 16, 3). NaN for a missing bone."""
    rotations = np.empty((len(body), _COUNT, 3), np.float32)
    axes = [((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))] * (_COUNT + 1)
    for t, frame in enumerate(body):
        for joint in range(_COUNT):
            parent, start, end, stand_in, twist_from, twist_to = _LINKS[joint]
            rest, untwisted = v.point(_RESTS[joint], 0), v.point(_RESTS[joint], 1)
            tip = v.point(frame, end if v.known(v.point(frame, end)) else stand_in)
            bone = v.unit(v.seen_in(axes[parent], v.sub(tip, v.point(frame, start))))
            # The swing is the least turn from rest to bone. Parallel ones give no axis, and no bone
            # rests along z.
            normal = v.cross(rest, bone)
            axis = v.unit(normal) if v.norm(normal) > 0 else (0.0, 0.0, 1.0)
            swing = v.angle(rest, bone)
            rotation, axes[joint] = v.times(axis, swing), _turned(axes[parent], axis, swing)
            if twist_from >= 0:
                way = v.sub(v.point(frame, twist_to), v.point(frame, twist_from))
                way = v.seen_in(axes[joint], way)
                twist = math.atan2(v.dot(way, v.cross(rest, untwisted)), v.dot(way, untwisted))
                if math.isfinite(twist):
                    rotation = v.add(rotation, v.times(rest, twist))
                    axes[joint] = _turned(axes[joint], rest, twist)
            v.store(rotations[t], joint, rotation)
    return rotations


@kernel
def _turned(axes: v.Axes, local: v.Vector, angle: float) -> v.Axes:
    """Turn axes about an axis that is given in their own coordinates. NaN turns nothing."""
    if math.isnan(angle):
        return axes
    x, y, z = axes
    axis = v.add(v.add(v.times(x, local[0]), v.times(y, local[1])), v.times(z, local[2]))
    cos, sin = math.cos(angle), math.sin(angle)
    x, y = _rotate(x, axis, cos, sin), _rotate(y, axis, cos, sin)
    return x, y, v.cross(x, y)


@kernel
def _rotate(a: v.Vector, axis: v.Vector, cos: float, sin: float) -> v.Vector:
    """By Rodrigues' formula."""
    across = v.add(v.times(a, cos), v.times(v.cross(axis, a), sin))
    return v.add(across, v.times(axis, v.dot(axis, a) * (1 - cos)))
