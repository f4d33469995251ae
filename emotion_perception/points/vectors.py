"""3D vectors and rotations as tuples, which kernels keep in registers."""

from __future__ import annotations

import math

from emotion_perception.jit import helper
from emotion_perception.points.frames import Points

Vector = tuple[float, float, float]
Axes = tuple[Vector, Vector, Vector]


@helper
def point(frame: Points, index: int) -> Vector:
    """Read one row of a (points, 3) array."""
    return float(frame[index, 0]), float(frame[index, 1]), float(frame[index, 2])


@helper
def store(frame: Points, index: int, a: Vector) -> None:
    """Write one row of a (points, 3) array."""
    frame[index, 0], frame[index, 1], frame[index, 2] = a


@helper
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@helper
def sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def times(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@helper
def between(a: Vector, b: Vector, share: float) -> Vector:
    """The point that lies `share` of the way from a to b."""
    return add(a, times(sub(b, a), share))


@helper
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@helper
def distance(a: Vector, b: Vector) -> float:
    return norm(sub(a, b))


@helper
def unit(a: Vector) -> Vector:
    """NaN for a vector of no length."""
    return times(a, 1.0 / norm(a))


@helper
def known(a: Vector) -> bool:
    return math.isfinite(a[0] + a[1] + a[2])


@helper
def angle(a: Vector, b: Vector) -> float:
    """In radians."""
    return math.atan2(norm(cross(a, b)), dot(a, b))


@helper
def axes_from(left: Vector, up: Vector) -> Axes:
    """A person's left, up and forward. `up` is kept, and `left` is made square to it."""
    y = unit(up)
    z = unit(cross(left, y))
    return cross(y, z), y, z


@helper
def seen_in(axes: Axes, a: Vector) -> Vector:
    """The coordinates of a vector along these axes."""
    return dot(axes[0], a), dot(axes[1], a), dot(axes[2], a)
