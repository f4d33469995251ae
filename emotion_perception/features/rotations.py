"""The hierarchical rotations of 16 joints, derived from positions.

As in the Kinect SDK, a joint's rotation is that of the bone that ends at it, against its parent
bone. It is a rotation vector in radians, and zero for someone who stands with arms hanging.
"""

from __future__ import annotations

import math
from typing import NamedTuple, cast

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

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
    np.float32,
)

_ARCTAN = (
    Chebyshev.interpolate(lambda square: np.arctan(square**0.5) / square**0.5, 8, (0, 1))
    .convert(kind=Polynomial)
    .coef[::-1]
    .astype(np.float32)
)
"""arctan(x) / x from -1 to 1, as a polynomial in x squared. It is as exact as a float32."""

# A plain 1.0 would turn the sums that it enters into float64.
_ZERO, _ONE, _PI = np.array([0, 1, math.pi], np.float32)

_LANES = 16
Bench = NDArray[np.float32]
"""One joint in 16 frames side by side: (7 vectors x 3 x lanes,). It is flat and of a fixed size,
so that the compiler sees that nothing overlaps, and gives each frame a lane of its vectors."""

# The bench's vectors: the joint's axes, a way between two points, a turn, and the turns so far.
# They are NumPy integers, as numba would compile `_get` and `_put` anew for each plain one.
_X, _Y, _Z, _SHOWN, _AXIS, _COS_SIN, _ROTATION = cast(list[int], np.arange(7))
_AXES_SIZE, _BENCH_SIZE = 3 * 3 * _LANES, 7 * 3 * _LANES
_UPRIGHT = np.eye(3, dtype=np.float32).repeat(_LANES)


@kernel
def hierarchical_rotations(body: Points) -> Points:
    """From (frames, points, 3) in the body frame to (frames, 16, 3). NaN for a missing bone."""
    rotations = np.empty((len(body), _COUNT, 3), np.float32)
    axes = np.empty((_COUNT + 1, _AXES_SIZE), np.float32)
    bench = np.zeros(_BENCH_SIZE, np.float32)
    for k in range(_AXES_SIZE):
        axes[_COUNT, k] = _UPRIGHT[k]
    for first in range(0, len(body), _LANES):
        frames, found = body[first : first + _LANES], rotations[first : first + _LANES]
        for joint in range(_COUNT):
            parent, start, end, stand_in, twist_from, twist_to = _LINKS[joint]
            for k in range(_AXES_SIZE):
                bench[k] = axes[parent, k]
            _show(bench, frames, start, end, stand_in)
            _swing(bench, v.point(_RESTS[joint], 0))
            _turn(bench)
            if twist_from >= 0:
                _show(bench, frames, twist_from, twist_to, twist_to)
                _twist(bench, v.point(_RESTS[joint], 0), v.point(_RESTS[joint], 1))
                _turn(bench)
            for k in range(_AXES_SIZE):
                axes[joint, k] = bench[k]
            for lane in range(len(found)):
                v.store(found[lane], joint, _get(bench, _ROTATION, lane))
    return rotations


@kernel
def _show(bench: Bench, frames: Points, start: int, end: int, stand_in: int) -> None:
    """Put the way from one point to another on the bench."""
    for lane in range(len(frames)):
        tip = end if v.known(v.point(frames[lane], end)) else stand_in
        _put(bench, _SHOWN, lane, v.sub(v.point(frames[lane], tip), v.point(frames[lane], start)))


@kernel
def _swing(bench: Bench, rest: v.Vector) -> None:
    """Begin a rotation with the least turn that takes `rest` to the bone shown."""
    for lane in range(_LANES):
        bone = v.seen_in(_axes(bench, lane), _get(bench, _SHOWN, lane))
        normal = v.cross(rest, bone)
        length, across = v.norm(bone), v.norm(normal)
        # A bone straight along its rest, or straight back, shows no axis. No rest points forward.
        axis = v.times(normal, _ONE / across) if across > 0 else (_ZERO, _ZERO, _ONE)
        _put(bench, _AXIS, lane, axis)
        _put(bench, _COS_SIN, lane, (v.dot(rest, bone) / length, across / length, _ZERO))
        _put(bench, _ROTATION, lane, (_ZERO, _ZERO, _ZERO))


@kernel
def _twist(bench: Bench, rest: v.Vector, unturned: v.Vector) -> None:
    """Find the turn about the bone that takes `unturned` towards the way shown, if one is."""
    for lane in range(_LANES):
        shown = v.seen_in(_axes(bench, lane), _get(bench, _SHOWN, lane))
        flat = (v.dot(shown, unturned), v.dot(shown, v.cross(rest, unturned)), _ZERO)
        cos_sin = v.times(flat, _ONE / v.norm(flat))
        _put(bench, _AXIS, lane, rest)
        _put(bench, _COS_SIN, lane, cos_sin if v.known(cos_sin) else (_ONE, _ZERO, _ZERO))


@kernel
def _turn(bench: Bench) -> None:
    """Add the turn that was found to the rotation, and take the axes along, unless it is NaN."""
    for lane in range(_LANES):
        local, (cos, sin, _) = _get(bench, _AXIS, lane), _get(bench, _COS_SIN, lane)
        turn = v.times(local, _angle(cos, sin))
        _put(bench, _ROTATION, lane, v.add(_get(bench, _ROTATION, lane), turn))
        x, y, z = _axes(bench, lane)
        if math.isfinite(cos + sin):
            axis = v.add(v.add(v.times(x, local[0]), v.times(y, local[1])), v.times(z, local[2]))
            x, y = _rotate(x, axis, cos, sin), _rotate(y, axis, cos, sin)
        _put(bench, _X, lane, x)
        _put(bench, _Y, lane, y)
        _put(bench, _Z, lane, v.cross(x, y))


@kernel
def _angle(cos: float, sin: float) -> float:
    """atan2 on the unit circle. A call to the C library would keep a loop from vectorising."""
    tangent = sin / (_ONE + abs(cos))  # of half the angle to the nearer end of the cosine's axis
    series = _ZERO
    for power in range(len(_ARCTAN)):
        series = series * (tangent * tangent) + _ARCTAN[power]
    acute = (tangent + tangent) * series
    return acute if cos >= 0 else math.copysign(_PI, sin) - acute


@kernel
def _rotate(a: v.Vector, axis: v.Vector, cos: float, sin: float) -> v.Vector:
    """By Rodrigues' formula."""
    across = v.add(v.times(a, cos), v.times(v.cross(axis, a), sin))
    return v.add(across, v.times(axis, v.dot(axis, a) * (_ONE - cos)))


@kernel
def _axes(bench: Bench, lane: int) -> v.Axes:
    return _get(bench, _X, lane), _get(bench, _Y, lane), _get(bench, _Z, lane)


@kernel
def _get(bench: Bench, vector: int, lane: int) -> v.Vector:
    at = 3 * vector * _LANES + lane
    return bench[at], bench[at + _LANES], bench[at + 2 * _LANES]


@kernel
def _put(bench: Bench, vector: int, lane: int, a: v.Vector) -> None:
    at = 3 * vector * _LANES + lane
    bench[at], bench[at + _LANES], bench[at + 2 * _LANES] = a
