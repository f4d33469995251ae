"""Head pose against OpenFace's, and estimated distance against depth."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import emotion_perception as ep
from benchmarks.tables import line, table
from emotion_perception.pipeline.head_pose import head_pose
from emotion_perception.points.frames import Space
from emotion_perception.points.naming import named_points
from emotion_perception.study.manifest import read_manifest


def head_pose_errors(data: Path, space: Space) -> NDArray[np.float64]:
    """(frames, 2) in degrees of yaw and pitch, less each person's mean."""
    errors = defaultdict(list)
    for row in read_manifest(data / "face-ravdess/manifest.csv"):
        table_path = data / "face-ravdess-actions" / row.path.name
        theirs = np.genfromtxt(table_path, delimiter=",", names=True)
        frames = list(ep.open_recording(row.path).frames())
        for frame, yaw, pitch in zip(frames, -theirs["pose_Ry"], theirs["pose_Rx"], strict=True):
            for face in frame.people:
                named = named_points(face)
                if space == "image":
                    named = named / named[:, 2:] * np.float32((1, 1, 0))
                errors[row.person].append(np.subtract(head_pose(named, space)[:2], (yaw, pitch)))
    return np.degrees(np.vstack([own - np.mean(own, axis=0) for own in errors.values()]))


def distance_errors(folder: Path, hidden: tuple[str, ...]) -> list[float]:
    """Each row's error as a share of the nearest measured head's distance, without some files."""
    measured = [row for row in ep.annotate(folder, fps=15) if row["distance_m"]]
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, f"{scratch}/clip", ignore=shutil.ignore_patterns(*hidden))
        estimated = [row for row in ep.annotate(copy, fps=15) if row["distance_m"]]
    errors = []
    for row in estimated:
        if same_time := [other for other in measured if other["stamp"] == row["stamp"]]:
            same = min(same_time, key=lambda other: abs(other["azimuth_deg"] - row["azimuth_deg"]))
            errors.append(abs(row["distance_m"] / same["distance_m"] - 1))
    return errors


def main(data: Path) -> None:
    table("Head pose from", "Mean error in yaw", "In pitch")
    spaces: dict[str, Space] = {"3D points": "metric", "Image points": "image"}
    for name, space in spaces.items():
        line(name, *(f"{each:.1f}°" for each in abs(head_pose_errors(data, space)).mean(axis=0)))
    table("Distance in", "Mean error with the camera's calibration", "Without")
    for folder in sorted(path.parent for path in data.glob("rgbd/*/camera.json")):
        errors = (distance_errors(folder, hide) for hide in (("depth",), ("depth", "camera.json")))
        line(folder.name, *(f"{np.mean(each):.0%}" for each in errors))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
