"""`dtw_svm` beside its peers on Kinder-Gator's 58 actions, where time order matters."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.peers import minirocket, nearest_by_dtw
from benchmarks.tables import line, table
from emotion_perception.models.dtw_svm.features import GROUPS, stretch
from emotion_perception.models.dtw_svm.method import DtwSvm
from emotion_perception.models.series import Series
from emotion_perception.points.body_frame import to_body_frame
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Dataset, Take, load_dataset
from emotion_perception.study.evaluation import evaluate_method


def load_actions(data: Path) -> Dataset:
    """The recordings, labelled by their `action` column."""
    recorded = load_dataset(data / "kinect1-gator/manifest.csv", batch=Batch(1))
    takes = [
        replace(take, row=replace(take.row, label=dict(take.row.cells)["action"]))
        for take in recorded.takes
    ]
    return Dataset(recorded.path, takes)


def positions(take: Take) -> Series:
    """The points in the body frame: (frames, 63). MiniRocket does best on these."""
    body = to_body_frame(take.clips["body"].positions)
    return np.nan_to_num(body).reshape(len(body), -1)


def centred(take: Take) -> Series:
    """The same about their means, in 32 frames. 1-NN does best on these."""
    stretched = stretch(positions(take), 32)
    return stretched - stretched.mean(axis=0)


def main(data: Path) -> None:
    actions = load_actions(data)
    table("Method, by person", "Accuracy")
    for name, measure in {
        "1-NN with DTW": lambda: nearest_by_dtw(actions, centred),
        "MiniRocket + ridge": lambda: minirocket(actions, positions),
        "`dtw_svm`": lambda: evaluate_method(actions, DtwSvm()),
        "`dtw_svm` without `trajectory`": lambda: evaluate_method(actions, DtwSvm(groups=GROUPS)),
    }.items():
        line(name, f"{100 * measure()['balanced_accuracy']:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
