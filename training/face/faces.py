"""FER2013's training images with their FER+ votes and meshes, split into two parts."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from tqdm import tqdm

from emotion_perception.points.frames import Points
from emotion_perception.tracking.networks.crops import fit_views, mean_mesh
from emotion_perception.tracking.networks.expression import DETAIL_PX, face_region, standardised
from emotion_perception.tracking.networks.mesh import FaceMesh

LABELS = ("angry", "disgusted", "happy", "neutral", "sad", "scared", "surprised")
UPSET = ("angry", "disgusted", "sad", "scared")
VOTES = (*LABELS, "contempt", "unknown", "not_face")

_VIEWS = 2
_HELD_OUT_SHARE = 0.1
_COPY_COMPONENTS = 96
_COPY_SIMILARITY = 0.75


@dataclass(frozen=True)
class Faces:
    """The images in which the tracker finds a face."""

    images: NDArray[np.uint8]
    """(faces, 48, 48)"""
    votes: Points
    """(faces, 10), in the order of `VOTES`."""
    views: Points
    """(faces, views, 2, 468, 3), as `fit_views` gives them."""
    meshes: Points
    """(faces, 468, 3), the mean of each face's views."""
    groups: NDArray[np.int64]
    """Near-copies of one photograph share a group."""

    @cached_property
    def held_out(self) -> NDArray[np.bool_]:
        """The faces on which no network trains, so that they can weigh and calibrate them."""
        draws = np.random.default_rng(0).random(self.groups.max() + 1)
        return np.asarray(draws[self.groups] < _HELD_OUT_SHARE)

    @cached_property
    def majority(self) -> NDArray[np.int64]:
        """The place in `LABELS` that more than half of the votes name, or -1."""
        labelled = self.votes[:, : len(LABELS)]
        return np.where(2 * labelled.max(axis=1) > self.votes.sum(axis=1), labelled.argmax(1), -1)


def load_faces(data: Path, cache: Path) -> Faces:
    """Read `face-fer2013/train_votes.csv`. The meshes take three minutes, so they are cached."""
    folder = data / "face-fer2013"
    with (folder / "train_votes.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    if not (cache / "views.npy").exists():
        _track([folder / row["path"] for row in rows], cache)
    views = np.load(cache / "views.npy")
    found = np.isfinite(views[:, 0, 0, 0, 0])
    images, views = np.load(cache / "images.npy")[found], views[found]
    votes = np.array([[row[name] for name in VOTES] for row in rows], np.float32)[found]
    meshes = np.array([mean_mesh(each, DETAIL_PX) for each in views])
    if not (cache / "groups.npy").exists():
        np.save(cache / "groups.npy", _near_copies(images, meshes))
    return Faces(images, votes, views, meshes, np.load(cache / "groups.npy"))


def _track(paths: list[Path], cache: Path) -> None:
    network = FaceMesh()
    images = np.array([cv2.imdecode(np.fromfile(p, np.uint8), cv2.IMREAD_GRAYSCALE) for p in paths])
    views = [fit_views(network, np.dstack([each] * 3), _VIEWS) for each in tqdm(images, "meshes")]
    missing = np.full_like(next(each for each in views if each is not None), np.nan)
    cache.mkdir(parents=True, exist_ok=True)
    np.save(cache / "images.npy", images)
    np.save(cache / "views.npy", [missing if each is None else each for each in views])


def _near_copies(images: NDArray[np.uint8], meshes: Points) -> NDArray[np.int64]:
    """Group the faces that look alike once aligned, mirrored or not."""
    pairs = zip(images, meshes, strict=True)
    crops = np.array([standardised(face_region(mesh).crop(image, 32)) for image, mesh in pairs])
    inner = crops[:, 4:-4, 4:-4]
    rows = np.stack([inner, inner[..., ::-1]]).reshape(2, len(crops), -1)
    rows -= rows.mean(axis=(0, 1))
    # All aligned faces correlate strongly. Whitening leaves what is particular to a photograph.
    variances, basis = np.linalg.eigh(np.cov(np.concatenate(rows).T))
    rows = rows @ (basis / np.sqrt(variances))[:, -_COPY_COMPONENTS:].astype(np.float32)
    own, mirrored = rows / np.linalg.norm(rows, axis=2, keepdims=True)
    links = []
    for start in range(0, len(own), 1000):
        some = own[start : start + 1000]
        alike = np.maximum(some @ own[start:].T, some @ mirrored[start:].T) > _COPY_SIMILARITY
        links.append(np.argwhere(alike) + start)
    first, second = np.concatenate(links).T
    graph = coo_matrix((np.ones(len(first)), (first, second)), shape=(len(own), len(own)))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)
