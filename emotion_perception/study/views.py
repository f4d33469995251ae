"""Several meshes of each still face. The tracker errs anew on each, so models learn to cope."""

from __future__ import annotations

import dataclasses
from pathlib import Path

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.models.method import Clip
from emotion_perception.points.cleaning import named_points
from emotion_perception.points.frames import TrackedPoints
from emotion_perception.points.layouts import FACE_MESH, Layout
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Dataset, Take
from emotion_perception.study.manifest import Row, read_manifest
from emotion_perception.tracking.decoding import colour_from_file
from emotion_perception.tracking.mesh import FaceMesh
from emotion_perception.tracking.regions import Region

_VIEWS = 8
_SHIFT, _ZOOM, _TURN_RAD, _GAMMA = 0.012, 0.03, 0.04, 0.12
_ROWS_PER_JOB = 500


def load_views(manifest: Path, batch: Batch | None = None) -> Dataset:
    """Track images that are cut to one face. A clip's first frame is what `--crops` gives."""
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
    dataset: Dataset, layout: Layout, *, flat: bool = False, still: bool = False
) -> Dataset:
    """Keep only the face points that a layout names; if `still`, only each clip's first frame."""
    kept = np.where(layout.sources[:, :1] < 0, np.nan, [1, 1, not flat]).astype(np.float32)

    def cut(take: Take) -> Take:
        if (clip := take.clips.get("face")) is None:
            return take
        positions = clip.positions[: 1 if still else None] * kept
        return Take(take.row, {"face": dataclasses.replace(clip, positions=positions)})

    return Dataset(dataset.path, [cut(take) for take in dataset.takes])


def _track(rows: list[Row]) -> list[Take]:
    tracker = FaceMesh()
    return [_take(tracker, row) for row in rows]


def _take(tracker: FaceMesh, row: Row) -> Take:
    try:
        image = colour_from_file(row.path.read_bytes())
    except (OSError, InputError) as error:
        raise InputError(f"cannot read {row.path}: {error}") from None
    if (mesh := tracker.fit_crop(image)) is None:
        return Take(row)
    random = np.random.default_rng(row.line)
    meshes, region = [mesh], mesh.region
    for _ in range(_VIEWS - 1):
        image = np.ascontiguousarray(image[:, ::-1])
        region = Region(image.shape[1] - region.x, region.y, region.side, -region.angle_rad)
        x, y, zoom, turn, gamma = random.normal(0, (_SHIFT, _SHIFT, _ZOOM, _TURN_RAD, _GAMMA))
        side = region.side * np.exp(zoom)
        near = Region(region.x + x * side, region.y + y * side, side, region.angle_rad + turn)
        tones = (255 * np.linspace(0, 1, 256) ** np.exp(gamma)).round().astype(np.uint8)
        meshes.append(tracker.fit(tones[image], near, black=True))
    frames = [named_points(TrackedPoints("", FACE_MESH, "relative", m.pixels)) for m in meshes]
    return Take(row, {"face": Clip("face", np.array(frames), "relative")})
