"""How the facial actions follow OpenFace's: `python -m benchmarks.facial_actions DATA`."""

from __future__ import annotations

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.tables import line, table
from emotion_perception import open_recording
from emotion_perception.pipeline.facial_actions import ACTION_UNITS, facial_actions
from emotion_perception.points.layouts import FACE_68, HRI_FACE_DETECT, Layout
from emotion_perception.points.naming import named_points
from emotion_perception.study.manifest import read_manifest


def correlations(paths: list[Path], theirs: Path, layout: Layout) -> dict[str, float]:
    """Pearson's r for each action, over all the frames of one person's recordings.

    Only the points that `layout` names are used.
    """
    lacking = np.where(layout.sources[:, :1] < 0, np.float32(np.nan), np.float32(0))
    frames = (frame for path in paths for frame in open_recording(path).frames())
    ours = [facial_actions(named_points(frame.people[0]) + lacking) for frame in frames]
    units = np.concatenate(
        [np.genfromtxt(theirs / p.name, delimiter=",", names=True) for p in paths]
    )
    return {
        name: np.corrcoef([each[name] for each in ours], units[f"AU{number:02}_r"])[0, 1]
        for name, number in ACTION_UNITS.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, by_person = parser.parse_args().data, defaultdict(list)
    for row in read_manifest(data / "face-ravdess/manifest.csv"):
        by_person[row.person].append(row.path)
    for layout in (FACE_68, HRI_FACE_DETECT):
        people = [
            correlations(paths, data / "face-ravdess-actions", layout)
            for paths in by_person.values()
        ]
        table(layout.name, "Unit", f"Mean r of {len(people)} people", "Lowest", "Highest")
        for name, number in ACTION_UNITS.items():
            own = [person[name] for person in people]
            line(name, f"AU{number}", *(f"{each(own):.2f}" for each in (np.mean, min, max)))


if __name__ == "__main__":
    main()
