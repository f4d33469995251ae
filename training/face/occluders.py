"""Drawn hands, masks and other things that hide part of a face."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points

_OPAQUE = (255,)
_CANVAS = 96
"""Things are drawn over a face's region of this side. Places below are in shares of it."""

_MOUTH = np.array([(x, y) for x in np.linspace(0.34, 0.66, 5) for y in (0.71, 0.76, 0.81)])
_EYES = np.array([(x, y) for x in (0.24, 0.31, 0.38, 0.62, 0.69, 0.76) for y in (0.23, 0.3, 0.36)])


class Occluder:
    """A random thing over a face's region."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self.alpha: NDArray[Any] = np.zeros((_CANVAS, _CANVAS), np.uint8)
        self._shade = np.full((_CANVAS, _CANVAS), 128, np.uint8)
        kind = random.choice(3, p=(0.45, 0.25, 0.3))
        (self._draw_hands, self._draw_mask, self._draw_object)[kind]()
        self.is_skin = kind == 0
        shade = cv2.GaussianBlur(self._shade, (0, 0), random.uniform(0.7, 1.6)) / np.float32(128)
        for cells, strength in ((4, 0.2), (random.integers(8, 40), 0.06 if kind == 0 else 0.15)):
            noise = random.normal(0, strength * random.random() ** 2, (cells, cells))
            shade *= 1 + cv2.resize(noise.astype(np.float32), shade.shape)
        self.shade: Points = shade
        """(96, 96), a factor on the thing's own brightness."""
        mouth, eyes = (self.alpha[_pixels(p)[:, 1], _pixels(p)[:, 0]] for p in (_MOUTH, _EYES))
        hidden = max(mouth.mean(), eyes.mean()) / 255
        self.covers = float(np.clip((hidden - 0.5) / 0.3, 0, 1))
        """From 0 to 1: whether the mouth, or both eyes and brows, are mostly hidden."""
        self.alpha = cv2.GaussianBlur(self.alpha, (0, 0), 0.8)

    def _draw_hands(self) -> None:
        uniform = self._random.uniform
        places = np.array([(0.5, 0.8), (0.5, 0.3), uniform(0, 1, 2)])
        x, y = self._random.choice(places, p=(0.4, 0.2, 0.4))
        angle_rad = uniform(-1.8, 1.8)
        if self._random.random() < 0.25:
            for side in (-1, 1):
                self._draw_hand(np.array([x + 0.2 * side, y]), -0.2 * side * abs(angle_rad))
        else:
            self._draw_hand(self._random.normal((x, y), 0.06), angle_rad)

    def _draw_hand(self, centre: NDArray[Any], angle_rad: float) -> None:
        """`centre` is the middle of the fingers, which point up at an angle of 0."""
        uniform = self._random.uniform
        width, fan, crease = uniform(0.09, 0.14), uniform(0, 0.13), uniform(45, 115)
        along = np.array([np.sin(angle_rad), -np.cos(angle_rad)])
        across = np.array([-along[1], along[0]])
        knuckles = centre - 0.2 * along
        thumb = self._random.choice((-1, 1)) * across
        self._stroke(knuckles - 0.3 * along, knuckles + 3.5 * width * thumb, width, crease)
        self._stroke(knuckles - 0.15 * along, knuckles - along, 3.9 * width, crease)
        for place, length in zip((-1.5, -0.5, 0.5, 1.5), (0.36, 0.46, 0.5, 0.44), strict=True):
            root = knuckles + place * width * across
            tip = root + length * uniform(0.85, 1.15) * (along + fan * place * across)
            self._stroke(root, tip, width, crease)
        self._stroke(knuckles - 0.17 * along, knuckles - along, 3.6 * width, 128)

    def _stroke(self, start: NDArray[Any], end: NDArray[Any], width: float, edge: float) -> None:
        (a, b), thickness = _pixels(np.array([start, end])).tolist(), round(width * _CANVAS)
        cv2.line(self.alpha, a, b, _OPAQUE, thickness + 1)
        cv2.line(self._shade, a, b, (edge,), thickness + 1)
        cv2.line(self._shade, a, b, (self._random.uniform(120, 140),), thickness - 3)

    def _draw_mask(self) -> None:
        uniform = self._random.uniform
        top, half, sag = uniform(0.38, 0.62), uniform(0.36, 0.52), uniform(0, 0.12)
        right = np.array([(0.06, top), (half, top + sag), (0.9 * half, 0.86), (0.2, 1.05)])
        outline = np.concatenate([right, right[::-1] * (-1, 1)]) + np.array([0.5, 0])
        cv2.fillPoly(self.alpha, [_pixels(self._random.normal(outline, 0.015))], _OPAQUE)
        for y in uniform(top + 0.1, 1, self._random.integers(5)):
            pleat = _pixels(np.array([(0, y - sag), (0.35, y), (0.65, y), (1, y - sag)]))
            cv2.polylines(self._shade, [pleat], False, (uniform(95, 150),), 2)

    def _draw_object(self) -> None:
        uniform = self._random.uniform
        centre, size = uniform(0, 1, 2), uniform(0.15, 0.6, 2)
        if self._random.random() < 0.5:
            y = self._random.choice((0.28, 0.78, 0.85))
            centre, size = self._random.normal((0.5, y), 0.05), uniform((0.45, 0.25), (1.3, 0.6))
        box = (_CANVAS * centre).tolist(), (_CANVAS * size).tolist(), self._random.normal(0, 12)
        if self._random.random() < 0.6:
            cv2.fillPoly(self.alpha, [cv2.boxPoints(box).astype(np.int32)], _OPAQUE)
        else:
            cv2.ellipse(self.alpha, box, _OPAQUE, -1)


def _pixels(shares: NDArray[Any]) -> NDArray[np.int32]:
    return np.asarray(np.round(shares * _CANVAS), np.int32)
