"""BlazeFace and BlazePose's detector: where to start looking for someone new."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.tracking.networks.mesh import MARGIN
from emotion_perception.tracking.networks.network import Network, sigmoid
from emotion_perception.tracking.networks.pose import body_region
from emotion_perception.tracking.networks.regions import Region, heading_rad
from emotion_perception.tracking.networks.weights import read_weights

_SAME_BOX_OVERLAP = 0.3


class _Detector:
    """A single-shot detector of heads. `grids` holds (cells a side, anchors a cell) per layer."""

    def __init__(self, weights: bytes, grids: tuple[tuple[int, int], ...]) -> None:
        self._network = Network(weights, signed=True)
        layers = []
        for cells, per_cell in grids:
            centres = (np.arange(cells, dtype=np.float32) + 0.5) * self._network.size / cells
            grid = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
            layers.append(grid.repeat(per_cell, axis=0))
        self._anchors = np.concatenate(layers)

    def _detect(self, image: NDArray[np.uint8], view: Region) -> Iterator[tuple[Region, Points]]:
        """Yield each head, the surest first, with its key points (n, 3) in the image's pixels."""
        size = self._network.size
        rows, logits = self._network(view.crop(image, size, black=True))
        found = np.flatnonzero(logits[:, 0] > 0)
        # The pairs are: the box's centre, its size, then the key points.
        pairs = rows[found].reshape(len(found), rows.shape[1] // 2, 2)
        sizes = pairs[:, 1].copy()
        pairs += self._anchors[found, None]
        scores = sigmoid(logits[found, 0])
        while scores.any():
            best = int(scores.argmax())
            weights = scores * (_overlaps(pairs[:, 0], sizes, best) > _SAME_BOX_OVERLAP)
            weights[best] = scores[best]
            scores -= weights
            mean = np.average(pairs, axis=0, weights=weights)
            points = view.project(np.pad(mean, ((0, 0), (0, 1))), size)
            side = MARGIN * np.average(sizes, axis=0, weights=weights).max() * view.side / size
            yield Region(float(points[0, 0]), float(points[0, 1]), float(side)), points[2:]


class FaceDetector(_Detector):
    """The full-range model, which sees faces of a twentieth of the view."""

    def __init__(self, weights_folder: str = "") -> None:
        weights = read_weights("face_detection_full_range_sparse.tflite", weights_folder)
        super().__init__(weights, ((48, 1),))

    def find(self, image: NDArray[np.uint8], view: Region) -> Iterator[Region]:
        """Yield a region for the mesh around each face in `view`."""
        for head, (right_eye, left_eye, *_) in self._detect(image, view):
            yield Region(head.x, head.y, head.side, heading_rad(right_eye, left_eye))


class BodyDetector(_Detector):
    """Finds a head, and from it guesses the hips and the body's extent."""

    def __init__(self, weights_folder: str = "") -> None:
        weights = read_weights("pose_detection.tflite", weights_folder)
        super().__init__(weights, ((28, 2), (14, 2), (7, 6)))

    def find(self, image: NDArray[np.uint8], view: Region) -> Iterator[tuple[Region, Region]]:
        """Yield the head and the body's region of each person in `view`."""
        for head, (hips, crown, *_) in self._detect(image, view):
            yield head, body_region(hips, crown)


def _overlaps(centres: Points, sizes: Points, one: int) -> Points:
    """Each box's intersection over union with one of them."""
    low, high = centres - sizes / 2, centres + sizes / 2
    shared = (np.minimum(high, high[one]) - np.maximum(low, low[one])).clip(0).prod(axis=1)
    areas = sizes.prod(axis=1)
    return shared / np.maximum(areas + areas[one] - shared, 1e-6)
