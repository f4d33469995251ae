"""Procrustes alignment: shapes are points with their place, size and rotation removed."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import Points


def fit_template(frames: Points, mirror: NDArray[np.int64]) -> Points:
    """The symmetric mean shape of (frames, points, 3), facing the sensor, with a radius of 1.

    `mirror` holds the place of each point's mirror image.
    """
    shapes = frames - np.nanmean(frames, axis=1, keepdims=True)
    for _ in range(3):
        mean = fold(np.nanmedian(shapes, axis=0)[np.newaxis], mirror)[0]
        mean -= mean.mean(axis=0)
        template = mean / np.sqrt(np.square(mean).sum() / len(mean))
        shapes = procrustes_align(frames, np.arange(len(mirror)), template)
    return np.asarray(template)


@kernel
def procrustes_align(frames: Points, points: NDArray[np.int64], template: Points) -> Points:
    """Align these points of each frame with a template (points, 3): (frames, points, 3).

    Depth, which trackers disagree about the most, may have any scale. Flat points stay flat, and
    are turned within the image alone. Missing points stay NaN.
    """
    shapes = np.empty((len(frames), len(points), 3), np.float32)
    for t in range(len(frames)):
        frame = frames[t]
        middle, goal, count = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0
        for i in range(len(points)):
            p = v.point(frame, points[i])
            if v.known(p):
                middle, goal, count = v.add(middle, p), v.add(goal, v.point(template, i)), count + 1
        middle, goal = v.times(middle, 1 / count), v.times(goal, 1 / count)
        # Least squares: where do the template's x and y point in this frame? First take out of
        # them what they share with its depth.
        with_z = (0.0, 0.0, 1e-9)
        for i in range(len(points)):
            if v.known(v.point(frame, points[i])):
                q = v.sub(v.point(template, i), goal)
                with_z = v.add(with_z, v.times(q, q[2]))
        slope = v.times(with_z, 1 / with_z[2])
        with_x, with_y, xx, xy, yy = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0, 0.0, 0.0
        for i in range(len(points)):
            p = v.sub(v.point(frame, points[i]), middle)
            if v.known(p):
                q = v.sub(v.point(template, i), goal)
                x, y, _ = v.sub(q, v.times(slope, q[2]))
                with_x, with_y = v.add(with_x, v.times(p, x)), v.add(with_y, v.times(p, y))
                xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
        across = v.sub(v.times(with_x, yy), v.times(with_y, xy))
        down = v.sub(v.times(with_y, xx), v.times(with_x, xy))
        axes = v.axes_from(across, down)
        scale = (xx + yy) / (v.dot(axes[0], with_x) + v.dot(axes[1], with_y))
        for i in range(len(points)):
            p = v.seen_in(axes, v.sub(v.point(frame, points[i]), middle))
            v.store(shapes[t], i, v.add(v.times(p, scale), goal))
    return shapes


@kernel
def fold(shapes: Points, mirror: NDArray[np.int64]) -> Points:
    """Average each of (frames, points, 3) with its mirror image. One side stands in for both."""
    folded = np.empty(shapes.shape, np.float32)
    for t in range(len(shapes)):
        for i in range(len(mirror)):
            own, (x, y, z) = v.point(shapes[t], i), v.point(shapes[t], mirror[i])
            if math.isfinite(x):
                own = v.between(own, (-x, y, z), 0.5) if v.known(own) else (-x, y, z)
            v.store(folded[t], i, own)
    return folded
