"""Colour histograms of clothes and hair, which tell whether someone is the person seen before.

No pixel of a face is used. The histograms stay in memory, and are dropped with their track.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from emotion_perception.points.frames import Points
from emotion_perception.tracking.bones import joints
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.networks.mesh import Mesh
from emotion_perception.tracking.networks.pose import Pose
from emotion_perception.tracking.smoothing import gain

_ACROSS, _DOWN = np.indices((12, 12), np.float32).reshape(2, -1) / np.float32(11)


def _between_corners(across: Points, down: Points) -> Points:
    """(samples, 4): bilinear weights of the top left and right corners, then the bottom two."""
    return np.stack([v * h for v in (1 - down, down) for h in (1 - across, across)], axis=1)


_TRUNK, _THIGHS = joints("shoulder", "hip"), joints("hip", "knee")
_ON_TRUNK = _between_corners(0.15 + 0.7 * _ACROSS, 0.1 + 0.7 * _DOWN)
_ON_THIGHS = _between_corners(0.6 * _ACROSS - 0.15 + 0.7 * _ACROSS.round(), 0.15 + 0.6 * _DOWN)

_ON_HAIR = np.stack([0.36 * _ACROSS - 0.18, 0.1 * _DOWN - 0.5], axis=1)
_ON_CHEST = np.stack([0.8 * _ACROSS - 0.4, 0.7 * _DOWN + 0.42], axis=1)
"""These two are in sides of the face's region, from its centre."""

_PART_WEIGHTS = np.array([1.0, 0.7, 0.3, 0.5])
"""Trunk, thighs, hair and chest."""
_MIN_SAMPLES = 10

_ELBOWS, _FINGERS = joints("elbow"), joints("index")
_ALONG_FOREARM = np.linspace(0.25, 1, 4)[:, None, None]
_FOREARM_RADIUS_M = 0.08

_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 20)
"""The offset keeps the noise of dark pixels from passing for colour."""
_TO_OPPONENT = np.array([[1 / 3, 1, 0], [1 / 3, -1, -1], [1 / 3, 0, 1]], np.float32)
"""From log RGB to brightness, red against green, and blue against green."""
_BRIGHTNESS_BINS = np.linspace(2.4, 6.2, 20, dtype=np.float32)
_HUE_BINS = np.linspace(-0.45, 0.45, 11, dtype=np.float32)
_BRIGHTNESS_SIGMA, _HUE_SIGMA = 0.2, 0.055
_NOISE_LEVELS = 2.0
"""Compression shifts a channel by this much, which in black clothes is a large change of hue."""

_TEMPLATE_HZ = 0.1


class Appearance(NamedTuple):
    """How one person looks."""

    histograms: Points
    """(parts, brightness bins, hue bins), each part's summing to 1 or, if it is not seen, to 0."""
    shares: Points
    """(parts,): how much of each part is seen."""
    brightness: float
    """The mean log level of the whole image."""

    @property
    def shows_trunk(self) -> bool:
        """If not, there was no pose to tell hands from clothes."""
        return bool(self.shares[0])

    def distance(self, other: Appearance) -> float:
        """The Hellinger distance, from 0 to 1, over the parts that both show. NaN if none."""
        weights = _PART_WEIGHTS * np.sqrt(np.minimum(self.shares, other.shares))
        if not weights.any():
            return math.nan
        # A change in the whole image's brightness may be the exposure's, or only the background's.
        step = _BRIGHTNESS_BINS[1] - _BRIGHTNESS_BINS[0]
        shifts = {0, round((other.brightness - self.brightness) / step)}
        distances = []
        for shift in shifts:
            overlaps = np.sqrt(np.roll(self.histograms, shift, 1) * other.histograms).sum((1, 2))
            distances.append(weights @ np.sqrt((1 - overlaps).clip(0)) / weights.sum())
        return float(min(distances))

    def blended(self, newer: Appearance, share: float) -> Appearance:
        """Move towards `newer` by `share`. A part that only one of them shows is taken whole."""
        shares = np.where(self.shares > 0, np.float32(share), np.float32(1)) * (newer.shares > 0)
        return Appearance(
            self.histograms + shares[:, None, None] * (newer.histograms - self.histograms),
            self.shares + shares * (newer.shares - self.shares),
            self.brightness + share * (newer.brightness - self.brightness),
        )


class AppearanceModel:
    """One person's latest appearance, and its running mean."""

    def __init__(self, time_s: float, first: Appearance) -> None:
        self._latest = self._mean = first
        self._last_s, self._count = time_s, 1

    def distance(self, appearance: Appearance) -> float:
        """From the nearer of the two. NaN if they show none of its parts."""
        return min(self._latest.distance(appearance), self._mean.distance(appearance))

    def update(self, time_s: float, appearance: Appearance) -> None:
        """Take an appearance that is surely theirs."""
        self._count += 1
        share = max(gain(_TEMPLATE_HZ, time_s - self._last_s), 1 / self._count)
        self._mean = self._mean.blended(appearance, share)
        self._latest, self._last_s = self._latest.blended(appearance, 1), time_s


def appearance_of(image: Colour, pose: Pose | None, mesh: Mesh | None) -> Appearance:
    """Sample the trunk and thighs of a pose, and the hair and chest around a mesh."""
    places = np.full((len(_PART_WEIGHTS), len(_DOWN), 2), -1, np.float32)
    if pose:
        pixels = pose.pixels[:, :2]
        places[:2] = _ON_TRUNK @ pixels[_TRUNK], _ON_THIGHS @ pixels[_THIGHS]
    if mesh:
        face = mesh.region
        cos, sin = math.cos(face.angle_rad), math.sin(face.angle_rad)
        places[2:] = _ON_HAIR @ np.array([[cos, sin], [-sin, cos]]), _ON_CHEST
        places[2:] = places[2:] * face.side + (face.x, face.y)
    x, y = places[..., 0], places[..., 1]
    seen = (x >= 0) & (y >= 0) & (x < image.shape[1]) & (y < image.shape[0])
    if pose:
        # Hands and forearms come and go in front of the clothes.
        arms = pixels[_ELBOWS] + _ALONG_FOREARM * (pixels[_FINGERS] - pixels[_ELBOWS])
        arm_x, arm_y = arms.reshape(-1, 2).T.astype(np.float32)[..., None, None]
        nearest = ((x - arm_x) ** 2 + (y - arm_y) ** 2).min(axis=0)
        seen &= nearest > (_FOREARM_RADIUS_M * pose.pixels_per_m) ** 2
    seen[seen.sum(axis=1) < _MIN_SAMPLES] = False

    histograms = np.zeros((len(places), len(_BRIGHTNESS_BINS), len(_HUE_BINS) ** 2), np.float32)
    for part in np.flatnonzero(seen.any(axis=1)):
        columns, rows = places[part, seen[part]].astype(np.int64).T
        histograms[part] = _histogram(image[rows, columns])
    step = max(image.shape) // 32 + 1
    brightness = float(_LOG_LEVELS[image[::step, ::step, 1]].mean())
    return Appearance(histograms, seen.mean(axis=1, dtype=np.float32), brightness)


def _histogram(colours: Colour) -> Points:
    """Spread each of (n, 3) over the bins near it, so that slight changes of light do little."""
    opponent = (_LOG_LEVELS[colours] @ _TO_OPPONENT).T[..., None]
    brightness = _bell((opponent[0] - _BRIGHTNESS_BINS) / _BRIGHTNESS_SIGMA)
    sigma = np.hypot(_HUE_SIGMA, _NOISE_LEVELS * np.exp(-opponent[0]))
    red, blue = _bell((opponent[1:].clip(_HUE_BINS[0], _HUE_BINS[-1]) - _HUE_BINS) / sigma) / sigma
    histogram = brightness.T @ (red[:, :, None] * blue[:, None]).reshape(len(colours), -1)
    return histogram / histogram.sum()


def _bell(deviations: Points) -> Points:
    # Cut off, since products of tiny floats are slow.
    return np.exp(-np.minimum(deviations**2, 25) / 2)
