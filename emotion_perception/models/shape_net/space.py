"""From named points to a network's input: a shape's whitened principal components."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import ModelError
from emotion_perception.features.shapes import fit_template, fold, procrustes_align
from emotion_perception.models.learning.network import Rows
from emotion_perception.models.method import Arrays, check_shapes
from emotion_perception.points.frames import Points
from emotion_perception.points.names import NAMED_POINTS, Modality, mirrored

_SAMPLED_FRAMES = 30_000
_TEMPLATE_FRAMES = 2000
_LEAST_SEEN = 0.4
"""The share of its points that a shape needs for the rest to be inferred."""

_DRIFT_REACH = 0.35
"""How near two points are, in radii, if a tracker misplaces them alike."""


@dataclass(frozen=True)
class Scheme:
    """Which points a network reads. Lengths are in radii of the shape: about 40 mm for a face."""

    modality: Modality
    names: tuple[str, ...]
    offset: float
    """How far apart trackers typically put the same point. Training adds such offsets."""
    floor: float
    """Variation below this is noise, and is not magnified."""
    max_ood: float
    """The out-of-distribution score up to which shapes are read well. Twice it halves the trust."""
    outline: bool = False
    """Use only what all trackers agree on: the front view, with left and right averaged."""
    components: int = 0
    """How many to keep. 0 keeps all, which lets missing points be inferred."""


class ShapeSpace:
    """One scheme, fitted to training data."""

    def __init__(self, scheme: Scheme, arrays: Arrays) -> None:
        check_shapes(arrays, points=("points",), template=("points", 3))
        self.scheme = scheme
        self._points = arrays["points"].astype(np.int64)
        self._mirror = _mirror_of(scheme, self._points)
        self._template = arrays["template"].astype(np.float32)
        size = len(self._points) * (2 if scheme.outline else 3)
        check_shapes(arrays, mean=(size,), basis=(size, "components"), spread=("components",))
        self._mean, self._spread = (arrays[name].astype(np.float32) for name in ("mean", "spread"))
        self._basis = arrays["basis"].astype(np.float32)
        self.size = len(self._spread)
        self._inference = lru_cache(maxsize=16)(self._infer)

    def transform(self, frames: Points) -> tuple[Rows, NDArray[np.float32]]:
        """From (frames, named points, 3) to (frames, components), and out-of-distribution scores.

        A score is the squared Mahalanobis distance from the mean shape, per component: up to 1 is
        typical. It is NaN for a frame with too few points.
        """
        rows = _rows(
            self.scheme, procrustes_align(frames, self._points, self._template), self._mirror
        )
        rows -= self._mean
        missing = np.isnan(rows)
        if not self.scheme.components and missing.any():
            for row, gaps in zip(rows, missing, strict=True):
                if 0 < np.count_nonzero(gaps) <= (1 - _LEAST_SEEN) * len(gaps):
                    row[gaps] = row[~gaps] @ self._inference(gaps.tobytes())
        along = rows @ self._basis
        beside = np.einsum("ij,ij->i", rows, rows) - np.einsum("ij,ij->i", along, along)
        along /= self._spread
        squares = np.einsum("ij,ij->i", along, along) + beside / self.scheme.floor**2
        return along, squares / self.size

    def random_offsets(self, count: int, random: np.random.Generator) -> Rows:
        """Augmentation: what other trackers might add to the components, (count, components)."""
        offsets = _offsets(self.scheme, self._template, self._mirror, count, random)
        return offsets @ self._basis / self._spread

    def _infer(self, missing: bytes) -> Rows:
        """The matrix that gives the likeliest values of missing coordinates from the others."""
        gaps = np.frombuffer(missing, np.bool_)
        whitening = self._basis / self._spread
        return np.asarray(-whitening[~gaps] @ np.linalg.pinv(whitening[gaps], rcond=1e-4))


def fit_space(scheme: Scheme, frames: Points, random: np.random.Generator) -> Arrays | None:
    """Learn from (frames, named points, 3). None if they lack the points that it needs."""
    names = NAMED_POINTS[scheme.modality]
    frames = frames[random.permutation(len(frames))[:_SAMPLED_FRAMES]]
    seen = dict(zip(names, np.isfinite(frames[..., 0]).mean(axis=0) > 0.5, strict=True))
    points = np.array([names.index(n) for n in scheme.names if seen[n] and seen[mirrored(n)]])
    if len(points) < len(scheme.names) * (1 if scheme.components else _LEAST_SEEN):
        return None
    mirror = _mirror_of(scheme, points)
    frames = frames[np.isfinite(frames[:, points]).all(axis=(1, 2))]
    if len(frames) < 2:
        return None
    template = fit_template(frames[:_TEMPLATE_FRAMES, points], mirror)
    rows = _rows(scheme, procrustes_align(frames, points, template), mirror)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < 2:
        return None
    offsets = _offsets(scheme, template, mirror, _SAMPLED_FRAMES, random)
    variances, basis = np.linalg.eigh(np.cov(rows.T, bias=True) + np.cov(offsets.T))
    # Of an outline's coordinates, half repeat the others.
    count = scheme.components or (len(points) if scheme.outline else len(basis))
    arrays = {
        "template": template,
        "mean": rows.mean(axis=0, dtype=np.float64),
        "basis": basis[:, -count:],
        "spread": np.sqrt(variances[-count:] + scheme.floor**2),
    }
    return {"points": points} | {name: array.astype(np.float32) for name, array in arrays.items()}


def _mirror_of(scheme: Scheme, points: NDArray[np.int64]) -> NDArray[np.int64]:
    known = dict(enumerate(NAMED_POINTS[scheme.modality]))
    names = [known.get(point, "") for point in points]
    if not all(name and mirrored(name) in names for name in names):
        raise ModelError("its points are unknown, or lack their mirror images")
    return np.array([names.index(mirrored(name)) for name in names])


def _rows(scheme: Scheme, shapes: Points, mirror: NDArray[np.int64]) -> Rows:
    return (fold(shapes, mirror)[..., :2] if scheme.outline else shapes).reshape(len(shapes), -1)


def _offsets(
    scheme: Scheme,
    template: Points,
    mirror: NDArray[np.int64],
    count: int,
    random: np.random.Generator,
) -> Rows:
    """Each simulated tracker misplaces single points and whole regions by an amount of its own."""
    distances = np.linalg.norm(template[:, np.newaxis] - template, axis=2)
    alike = np.eye(len(template)) + 1.5 * np.exp(-0.5 * np.square(distances / _DRIFT_REACH))
    offsets = np.linalg.cholesky(alike) @ random.normal(size=(count, *template.shape))
    offsets *= random.uniform(0, 2 * scheme.offset, (count, 1, 1))
    return _rows(scheme, offsets.astype(np.float32), mirror)
