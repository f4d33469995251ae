"""Several meshes of each still face. The tracker errs anew on each, so models learn to cope."""

from __future__ import annotations

import dataclasses
from pathlib import Path

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import TrackedPoints
from emotion_perception.points.layouts import FACE_MESH, Layout
from emotion_perception.points.naming import named_points
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Dataset, Take
from emotion_perception.study.manifest import Row, read_manifest
from emotion_perception.tracking.networks.crops import fit_views, mean_mesh
from emotion_perception.tracking.networks.mesh import FaceMesh
from emotion_perception.tracking.sensors.decoding import colour_from_file

MEAN_MESH, ONE_MESH = 0, -1
"""The frames of a clip that hold what `--crops` gives, and what one image of a stream does."""

_AVERAGED = (slice(None), slice(2), slice(2, 4))
"""The views that make each mean mesh: all, as with `--crops`, and fewer for variety."""

_ROWS_PER_JOB = 500


def load_views(manifest: Path, batch: Batch | None = None) -> Dataset:
    """Track images that are cut to one face. A clip holds mean meshes, then single ones."""
    rows = read_manifest(manifest)
    jobs = [rows[start : start + _ROWS_PER_JOB] for start in range(0, len(rows), _ROWS_PER_JOB)]
    done = (batch or Batch()).map(_track, jobs, "tracking")
    return Dataset(manifest, [take for takes in done for take in takes])


def without_copies(dataset: Dataset) -> Dataset:
    """Keep one take of each image, since a copy in the training rows flatters a held-out one."""
    first: dict[bytes | int, int] = {}
    for index, take in enumerate(dataset.takes):
        first.setdefault(take.clips["face"].positions[0].tobytes() if take.clips else index, index)
    return dataset.subset(first.values())


def reduced(
    dataset: Dataset, layout: Layout, *, flat: bool = False, frame: int | None = None
) -> Dataset:
    """Keep only the face points that a layout names; if `frame` is given, only that one."""
    kept = np.where(layout.sources[:, :1] < 0, np.nan, [1, 1, not flat]).astype(np.float32)

    def cut(take: Take) -> Take:
        if (clip := take.clips.get("face")) is None:
            return take
        positions = (clip.positions if frame is None else clip.positions[[frame]]) * kept
        return Take(take.row, {"face": dataclasses.replace(clip, positions=positions)})

    return Dataset(dataset.path, [cut(take) for take in dataset.takes])


def _track(rows: list[Row]) -> list[Take]:
    network = FaceMesh()
    return [_take(network, row) for row in rows]


def _take(network: FaceMesh, row: Row) -> Take:
    try:
        image = colour_from_file(row.path.read_bytes())
    except (OSError, InputError) as error:
        raise InputError(f"cannot read {row.path}: {error}") from None
    if (views := fit_views(network, image)) is None:
        return Take(row)
    width, mirrored = image.shape[1], views[:, ::-1]
    means = [mean_mesh(each[part], width) for part in _AVERAGED for each in (views, mirrored)]
    meshes = (*means, *np.concatenate(views)[::-1])
    frames = [named_points(TrackedPoints("", FACE_MESH, "relative", mesh)) for mesh in meshes]
    return Take(row, {"face": Clip("face", np.array(frames), "relative")})
