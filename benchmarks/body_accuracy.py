"""Every figure of the body model's card: `python -m benchmarks.body_accuracy DATA`."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import body_sensors as sensors
from benchmarks import segmenter
from benchmarks.peers import compared
from benchmarks.tables import line, table
from emotion_perception.models.file import load_model
from emotion_perception.models.model import Model
from emotion_perception.models.registry import find_method
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.points.body_frame import to_body_frame
from emotion_perception.points.frames import with_ends
from emotion_perception.points.names import JOINT, both
from emotion_perception.recordings import ReadOptions, open_recording
from emotion_perception.study.batch import Batch
from emotion_perception.study.classifying import classify, live_verdicts
from emotion_perception.study.dataset import Dataset, Take, load_dataset
from emotion_perception.study.fitting import examples_of, fit
from emotion_perception.study.folds import predictions_of
from emotion_perception.study.metrics import Predictions, summarise

Strangers = dict[str, Model]
"""For each person, a model that never saw them."""

ONE_CORE = Batch(1)
BONES = np.array(
    [
        JOINT[name]
        for name in (
            *("hip_center", "shoulder_center", "shoulder_center", "head", "head", "nose"),
            *both("shoulder", "elbow", "elbow", "wrist", "wrist", "hand"),
        )
    ]
).reshape(-1, 2)


def balanced(figures: dict[str, Any]) -> str:
    low, high = figures["balanced_accuracy_interval"]
    return f"{100 * figures['balanced_accuracy']:.1f} ({100 * low:.0f}-{100 * high:.0f})"


def named(predictions: Predictions, bar: float) -> str:
    right = predictions.right[predictions.confidence >= bar]
    share = f"{100 * len(right) / len(predictions.truth):.1f}"
    return f"{share}, {100 * right.mean():.0f} of {len(right)}" if len(right) else share


def people_of(dataset: Dataset) -> list[list[Take]]:
    return [[take for take in dataset.takes if take.row.person == who] for who in dataset.people]


def met(meetings: Iterable[list[Take]], models: Strangers, *, live: bool = False) -> Predictions:
    """Each meeting is one person's takes, in the order in which a fresh reader is shown them."""
    takes, opinions = [], []
    for own in meetings:
        takes += own
        opinions += classify(Dataset(Path(), own), {"body": models[own[0].row.person]}, live=live)
    return predictions_of(Dataset(Path(), takes), opinions)


def each_window(dataset: Dataset, models: Strangers) -> Predictions:
    """Every verdict that a robot would get, against the label of the clip that it falls in."""
    takes, opinions = [], []
    for who, own in zip(dataset.people, people_of(dataset), strict=True):
        predictor = models[who].predictor
        adaptation = predictor.new_adaptation()
        for take in own:
            for found in live_verdicts(predictor, take.clips["body"], adaptation):
                takes.append(take)
                opinions.append(Verdict(models[who].labels, found.tolist(), 0))
    return predictions_of(Dataset(dataset.path, takes), opinions)


def report_sensors(actors: Dataset, noisy: Dataset, models: Strangers) -> None:
    desk = ("hip_center", "spine", *both("hip", "knee", "ankle", "foot", "hand"))
    table("Input", "Whole clips", "Live", "ECE", "Commonest label")
    for name, case in {
        "As recorded": actors,
        "Kinect-like noise at 15 Hz, no nose": noisy,
        "The same, with a v1's joints and a tilted camera": sensors.refilmed(
            actors, sensors.kinect_v1
        ),
        "5 Hz": sensors.refilmed(actors, every=3),
        "No hips, legs or hands": sensors.refilmed(actors, sensors.without(*desk)),
        "2D": sensors.refilmed(actors, sensors.pixels),
    }.items():
        whole, live = (summarise(met(people_of(case), models, live=x), 0) for x in (False, True))
        commonest = 100 * np.sum(whole["confusion"], axis=0).max() / whole["count"]
        error = f"{whole['calibration_error']:.3f}"
        line(name, balanced(whole), balanced(live), error, f"{commonest:.0f}")


def report_confidence(actors: Dataset, noisy: Dataset, models: Strangers) -> None:
    cases = {
        "Whole clips": met(people_of(actors), models),
        "Live windows": each_window(actors, models),
        "Noisy clips": met(people_of(noisy), models),
        "Noisy live windows": each_window(noisy, models),
        "A clip's windows averaged": met(people_of(actors), models, live=True),
    }
    table("Named, and right if named", *cases)
    for bar in (0.3, 0.35, 0.4, 0.45, 0.5, 0.6):
        line(f"`min_confidence` {bar}", *(named(each, bar) for each in cases.values()))
    figures = [summarise(each, 0) for each in cases.values()]
    line("ECE", *(f"{each['calibration_error']:.3f}" for each in figures))
    table("Label", "Clips", "Recall", "Precision")
    for label, each in figures[0]["per_class"].items():
        line(label, each["count"], *(f"{100 * each[key]:.0f}" for key in ("recall", "precision")))
    shares = (
        f"{100 * each['balanced_accuracy']:.0f}" for each in figures[0]["per_person"].values()
    )
    print("\nBy person:", ", ".join(shares))


def report_adaptation(actors: Dataset, models: Strangers) -> None:
    people, labels = people_of(actors), actors.labels
    table("Order of a person's clips", "Balanced accuracy")
    for name, meetings in {
        "Shuffled": people,
        "Grouped by label, each label first in turn": [
            sorted(own, key=lambda take: (labels.index(take.row.label) - first) % len(labels))
            for own in people
            for first in range(len(labels))
        ],
        "One label from start to end": [
            [take for take in own if take.row.label == label] for own in people for label in labels
        ],
        "Every clip as a first clip": [[take] for take in actors.takes],
    }.items():
        line(name, balanced(summarise(met(meetings, models), 0)))


def verdicts(path: Path, options: ReadOptions, model: Model) -> Iterator[np.ndarray]:
    stage, predictor = Segmenter(), model.predictor
    adaptation = predictor.new_adaptation()
    for frame in with_ends(open_recording(path, options).frames()):
        for segment in stage.step(frame).segments:
            clip = segment.within(predictor.context_frames)[1]
            found = predictor.predict_proba(clip, adaptation, learn=segment.final)
            if found is not None:
                yield found


def report_trackers(data: Path, model: Model) -> None:
    table("Unlabelled recordings", "Verdicts", "Named", "Most probable labels")
    for name, pattern, options in (
        ("Kinect v1, kicks and punches", "kinect1-precog/*.csv", segmenter.PRECOG),
        ("Kinect v2, one-armed gestures", "formats/kinect2-headerless/*.csv", ReadOptions()),
        ("Kinect v2, Kinectron", "formats/kinect2-kinectron/*.json", ReadOptions()),
        ("Kinect v2, PyEyesWeb", "formats/kinect2-qualisys/*.tsv", ReadOptions()),
        ("BVH, standing idle", "formats/bvh-idle/*.bvh", ReadOptions()),
    ):
        rows = np.array([p for path in data.glob(pattern) for p in verdicts(path, options, model)])
        shares = 100 * np.bincount(rows.argmax(axis=1)) / len(rows)
        tops = (f"{model.labels[i]} {shares[i]:.0f}" for i in np.argsort(-shares)[:3] if shares[i])
        confident = 100 * np.mean(rows.max(axis=1) >= model.min_confidence)
        line(name, len(rows), f"{confident:.1f}", ", ".join(tops))


def bone_directions(take: Take) -> np.ndarray:
    """What the peers see: (frames, 27)."""
    body = to_body_frame(take.clips["body"].positions)
    bones = body[:, BONES[:, 1]] - body[:, BONES[:, 0]]
    return np.nan_to_num(bones / np.linalg.norm(bones, axis=2, keepdims=True)).reshape(
        len(body), -1
    )


def report_peers(actors: Dataset) -> None:
    table("Method, one person left out", "Balanced accuracy")
    for name, figures in compared(actors, bone_directions, ONE_CORE):
        line(name, balanced(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds body-mpi, kinect1-precog and formats")
    parser.add_argument("--no-peers", action="store_true", help="leave out the slow comparisons")
    arguments = parser.parse_args()
    shipped, method = load_model("default", "body"), find_method("stats_ridge")
    actors = load_dataset(arguments.data / "body-mpi" / "manifest.csv", batch=ONE_CORE)
    noisy, models = sensors.refilmed(actors, sensors.kinect), {}
    for who in actors.people:
        others = Dataset(actors.path, [take for take in actors.takes if take.row.person != who])
        models[who] = fit(method, examples_of(others, "body"))
    print("Per cent, with 95% intervals.")
    report_sensors(actors, noisy, models)
    report_confidence(actors, noisy, models)
    report_adaptation(actors, models)
    report_trackers(arguments.data, shipped)
    segmenter.report(arguments.data)
    if not arguments.no_peers:
        report_peers(actors)


if __name__ == "__main__":
    main()
