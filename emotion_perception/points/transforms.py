"""Rigid transforms, in plain floats: for one at a time, they are faster than arrays."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
"""x, y, z and w, as in ROS."""


class Transform(NamedTuple):
    """Takes points from a child frame to its parent."""

    translation: Vector = (0.0, 0.0, 0.0)
    rotation: Quaternion = (0.0, 0.0, 0.0, 1.0)

    def rotate(self, vector: Vector) -> Vector:
        """A direction in the child's axes, in the parent's."""
        turned = _multiply(_multiply(self.rotation, (*vector, 0.0)), _conjugate(self.rotation))
        return turned[:3]

    def __matmul__(self, child: Transform) -> Transform:
        (x, y, z), (dx, dy, dz) = self.translation, self.rotate(child.translation)
        return Transform((x + dx, y + dy, z + dz), _multiply(self.rotation, child.rotation))

    def inverse(self) -> Transform:
        """From the parent to the child."""
        x, y, z = self.translation
        return Transform(rotation=_conjugate(self.rotation)) @ Transform((-x, -y, -z))

    def toward(self, other: Transform, share: float) -> Transform:
        """Interpolate, along the shorter arc."""
        start, end = np.array(self.rotation), np.array(other.rotation)
        cosine = float(start @ end)
        turns = math.acos(min(abs(cosine), 1)) / math.pi
        a, b = (part * np.sinc(part * turns) for part in (1 - share, share))
        rotation = tuple((a * start + math.copysign(b, cosine) * end).tolist())
        pairs = zip(self.translation, other.translation, strict=True)
        x, y, z = (old + share * (new - old) for old, new in pairs)
        return Transform((x, y, z), rotation).normalised()

    def normalised(self) -> Transform:
        """With a quaternion of length 1."""
        x, y, z, w = (part / math.hypot(*self.rotation) for part in self.rotation)
        return self._replace(rotation=(x, y, z, w))


def about_axis(axis: Vector, angle_rad: float) -> Transform:
    """A rotation about a unit vector."""
    x, y, z = (math.sin(angle_rad / 2) * part for part in axis)
    return Transform(rotation=(x, y, z, math.cos(angle_rad / 2)))


def _multiply(first: Quaternion, second: Quaternion) -> Quaternion:
    (x, y, z, w), (a, b, c, d) = first, second
    return (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )


def _conjugate(rotation: Quaternion) -> Quaternion:
    x, y, z, w = rotation
    return -x, -y, -z, w
