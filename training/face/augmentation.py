"""Make web photographs look like what a robot's camera sees."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.tracking.networks.expression import DETAIL_PX, standardised
from emotion_perception.tracking.networks.regions import Region
from training.face.occluders import Occluder

Grey = NDArray[Any]
"""An 8-bit image. OpenCV's types do not keep that."""

_OCCLUDERS = 6000
_GRID = 24
"""Warps are smooth, so they are worked out on this many points a side."""


class Augmenter:
    """Draws a new variant of a face each time."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._occluders = [Occluder(random) for _ in range(_OCCLUDERS)]
        steps = (np.arange(_GRID, dtype=np.float32) + 0.5) / _GRID - 0.5
        self._x, self._y = x, y = np.meshgrid(steps, steps)
        # A generic head, for turning it: a dome with a nose, in sides of the region.
        dome, nose = _bump(x / 0.42, y / 0.8), _bump(x / 0.09, (y - 0.04) / 0.14)
        self._height = 0.4 * dome + 0.1 * nose - 0.3
        self._jaw = np.clip((y - 0.21) / 0.08, 0, 1) * _bump(x / 0.25, 0 * y)
        self._lips = x * _bump(x / 0.25, (y - 0.26) / 0.12)
        self._noise = random.normal(size=(512, 512)).astype(np.float32)

    def __call__(self, image: Grey, region: Region, size: int) -> tuple[Points, float]:
        """The network's input (size, size), and how far it counts as covered, from 0 to 1."""
        covered, slack = 0.0, 1.0
        if self._chance(0.14):
            occluder = self._occluders[self._random.integers(_OCCLUDERS)]
            image, covered = self._occlude(image, region, occluder), occluder.covers
            slack += covered  # The mesh fits a covered face badly.
        crop = self._warp(self._degrade(self._relight(image)), region, size, slack)
        return standardised(crop), covered

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _occlude(self, image: Grey, region: Region, occluder: Occluder) -> Grey:
        uniform = self._random.uniform
        skin = float(image[16:32, 12:36].mean())
        brightness = skin * uniform(0.75, 1.25) if occluder.is_skin else uniform(-20, 275)
        corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], np.float32) * len(occluder.alpha)
        placed = region.project(corners, len(occluder.alpha))
        affine = cv2.getAffineTransform(corners[:, :2].copy(), placed[:, :2].copy())
        alpha, shade = (
            cv2.warpAffine(layer, affine, image.shape, borderMode=cv2.BORDER_REPLICATE)
            for layer in (occluder.alpha, occluder.shade)
        )
        return _grey(image + alpha / np.float32(255) * (brightness * shade - image))

    def _relight(self, image: Grey) -> Grey:
        uniform = self._random.uniform
        light: NDArray[Any] = (image / np.float32(255)) ** math.exp(
            self._random.normal(0, 0.25)
        ) * 255
        if self._chance(0.3):  # uneven light
            light *= cv2.resize(uniform(0.5, 1.25, (3, 3)).astype(np.float32), image.shape)
        if self._chance(0.15):  # dim light, with the sensor's noise
            top, left = self._random.integers(len(self._noise) - DETAIL_PX, size=2)
            noise = self._noise[top : top + DETAIL_PX, left : left + DETAIL_PX]
            light = light * uniform(0.15, 0.7) + uniform(0, 3.5) * noise
        return _grey(light)

    def _degrade(self, image: Grey) -> Grey:
        uniform = self._random.uniform
        if self._chance(0.12):  # out of focus, or moving
            image = cv2.GaussianBlur(image, (0, 0), uniform(0.3, 1.3), sigmaY=uniform(0.3, 1.3))
        if self._chance(0.2):  # far away
            side = int(self._random.integers(22, 42))
            image = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
        if self._chance(0.12):
            quality = (cv2.IMWRITE_JPEG_QUALITY, int(self._random.integers(25, 80)))
            encoded = cv2.imencode(".jpg", image, quality)[1]
            image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
        if self._chance(0.1):  # cut tight, so that the face's rim is missing
            rim = int(self._random.integers(1, len(image) // 8 + 1))
            inner = image[rim:-rim, rim:-rim]
            image = cv2.copyMakeBorder(inner, rim, rim, rim, rim, cv2.BORDER_REPLICATE)
        return image

    def _warp(self, image: Grey, region: Region, size: int, slack: float) -> Grey:
        normal, uniform = self._random.normal, self._random.uniform
        stretch = math.exp(uniform(-0.13, 0.13) if self._chance(0.35) else 0)
        zoom = math.exp(normal(0, 0.05 * slack))
        x, y = self._x, self._y
        if self._chance(0.3):  # the head turns and nods
            x, y = x + normal(0, 0.25) * self._height, y + normal(0, 0.2) * self._height
        if self._chance(0.25):  # speech drops the jaw, and rounds or spreads the lips
            x, y = x + uniform(-0.2, 0.3) * self._lips, y - uniform(0, 0.06) * self._jaw
        x = (x + normal(0, 0.018 * slack)) * zoom * stretch * (-1 if self._chance(0.5) else 1)
        y = (y + normal(0, 0.018 * slack)) * zoom / stretch
        angle_rad = region.angle_rad + normal(0, 0.06 * slack)
        cos, sin = region.side * math.cos(angle_rad), region.side * math.sin(angle_rad)
        places = np.dstack([region.x + cos * x - sin * y, region.y + sin * x + cos * y])
        places = (places + 0.5) * (len(image) / DETAIL_PX) - 0.5
        # A camera shows a background where these images end.
        border = (cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT, cv2.BORDER_CONSTANT)[
            self._random.choice(3, p=(0.6, 0.25, 0.15))
        ]
        dense = cv2.split(cv2.resize(places.astype(np.float32), (size, size)))
        return cv2.remap(
            image, dense[0], dense[1], cv2.INTER_LINEAR, None, border, (uniform(0, 200),)
        )


def _bump(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.exp(-x * x - y * y))


def _grey(light: NDArray[Any]) -> Grey:
    return np.asarray((light + 0.5).clip(0, 255), np.uint8)
