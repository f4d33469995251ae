"""Every figure of the body model's card: `python -m benchmarks.body_accuracy DATA`."""

from __future__ import annotations

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import segmenter
from benchmarks.peers import compared
from benchmarks.tables import line, table
from emotion_perception.models.file import load_model
from emotion_perception.models.model import Model
from emotion_perception.models.registry import find_method
from emotion_perception.pipeline.fusion import Verdict, fuse
from emotion_perception.points.body_frame import to_body_frame
from emotion_perception.points.names import JOINT, both
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.batch import Batch
from emotion_perception.study.classifying import classify
from emotion_perception.study.dataset import Dataset, Take, load_dataset
from emotion_perception.study.folds import predictions_of
from emotion_perception.study.metrics import Predictions, compute_metrics
from training import body_sensors as sensors
from training.body import (
    BodyData,
    Strangers,
    by_person,
    each_clip,
    each_meeting,
    each_window,
    false_alarms,
    held_out_models,
    load_body_data,
    load_unlisted,
)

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


def coverage(predictions: Predictions) -> str:
    """The per cent named, and the per cent right among those."""
    right = predictions.right[predictions.covered()]
    share = f"{100 * len(right) / len(predictions.truth):.1f}"
    return f"{share}, {100 * right.mean():.0f}" if len(right) else share


def unfiltered(models: Strangers) -> Strangers:
    return {who: replace(model, ordinary_filter={}) for who, model in models.items()}


def report_sensors(sets: BodyData, standing: Dataset, models: Strangers) -> None:
    desk = ("hip_center", "spine", *both("hip", "knee", "ankle", "foot", "hand"))
    table("Input", "Balanced accuracy", "Clips named, right", "Without the filter", "Live windows")
    for name, case in {
        "As recorded": sets.actors,
        "Standing before a Kinect that looks 20 degrees down": standing,
        "5 Hz": sensors.refilmed(sets.level, every=3),
        "No hips, legs or hands": sensors.refilmed(sets.level, sensors.without(*desk)),
        "2D": sensors.refilmed(sets.level, sensors.pixels),
    }.items():
        clips = each_clip(case, models)
        others = each_clip(case, unfiltered(models)), each_window(case, models)
        line(name, balanced(compute_metrics(clips)), *map(coverage, (clips, *others)))
    figures = compute_metrics(each_clip(sets.actors, models))
    table("Label", "Clips", "Recall", "Precision")
    for label, each in figures["per_class"].items():
        line(label, each["count"], *(f"{100 * each[key]:.0f}" for key in ("recall", "precision")))
    people = (f"{100 * each['balanced_accuracy']:.0f}" for each in figures["per_person"].values())
    print(f"\nBy person: {', '.join(people)}. ECE: {figures['calibration_error']:.3f}")


def report_pitch(sets: BodyData, models: Strangers) -> None:
    level, *pitched = (
        each_clip(sensors.refilmed(sets.level, sensors.pitched(degrees)), models)
        for degrees in (0, 15, 30)
    )
    changed = (f"{100 * np.mean(each.guesses != level.guesses):.0f}" for each in pitched)
    print("Top labels that change at an unknown pitch of 15 and 30 degrees:", *changed)


def report_adaptation(actors: Dataset, models: Strangers) -> None:
    people, labels = by_person(actors), actors.labels
    table("Order of a person's clips", "Balanced accuracy")
    for name, meetings in {
        "One label from start to end": [
            [take for take in own if take.row.label == label] for own in people for label in labels
        ],
        "Every clip as a first clip": [[take] for take in actors.takes],
    }.items():
        line(name, balanced(compute_metrics(each_meeting(meetings, models))))


def report_ordinary(data: Path, sets: BodyData, models: Strangers, shipped: Model) -> None:
    """People who are in no training data meet the shipped model."""
    models = defaultdict(lambda: shipped, models)
    table("Ordinary movement", "Recordings", "False alarms", "Without the filter")
    for name, case in {
        "Kinder-Gator": sets.gator,
        "The same, on seated actors' trunks": sensors.seated(sets.gator, sets.level),
        "PRECOG": sets.precog,
        "ReActIdle": sets.idle,
        **{
            pattern: load_unlisted(data, pattern, ReadOptions(fps=fps, tracker="faces=false"))
            for pattern, fps in (
                ("formats/kinect2-*/*.*", 0),
                *(("video-ordinary/signs/*", 0), ("rgbd/one-person", 10)),
            )
        },
    }.items():
        own = {who: models[who] for who in case.people}
        shares = (
            false_alarms(case, each, shipped.min_confidence) for each in (own, unfiltered(own))
        )
        line(name, len(case.takes), *(f"{100 * share:.1f}" for share in shares))


def report_fusion(data: Path, standing: Dataset, models: Strangers) -> None:
    """No data set has both. Each face meets the live windows of actors who show its label."""
    stills = load_dataset(
        data / "face-fer2013" / "validation_ferplus.csv", ReadOptions(crops=True), ONE_CORE
    )
    faces = classify(stills, {"face": load_model("default", "face")})
    windows, model = each_window(standing, models), models[standing.people[0]]
    random, takes, pairs = np.random.default_rng(0), [], []
    for take, face in zip(stills.takes, faces, strict=True):
        alike = windows.probabilities[windows.truth == windows.labels.index(take.row.label)]
        for body in random.choice(alike, 5) if face else ():
            takes.append(take)
            pairs.append((face, Verdict(windows.labels, body.tolist(), model.min_confidence)))
    table("The body's weight", "Balanced accuracy", "Named, right")
    for weight in (0, model.weight / 2, model.weight, 1):
        fused = [fuse([face, body._replace(weight=weight)]) for face, body in pairs]
        predictions = predictions_of(Dataset(stills.path, takes), fused)
        line(
            weight,
            f"{100 * compute_metrics(predictions)['balanced_accuracy']:.1f}",
            coverage(predictions),
        )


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
    parser.add_argument("data", type=Path, help="the folder of data sets; see the model card")
    parser.add_argument("--no-peers", action="store_true", help="leave out the slow comparisons")
    arguments = parser.parse_args()
    shipped, sets = load_model("default", "body"), load_body_data(arguments.data)
    models = {
        who: replace(model, min_confidence=shipped.min_confidence, weight=shipped.weight)
        for who, model in held_out_models(sets, find_method("stats_ridge")).items()
    }
    standing = sensors.refilmed(sets.level, sensors.standing_before_kinect)
    print("Per cent, with 95% intervals.")
    report_ordinary(arguments.data, sets, models, shipped)
    report_sensors(sets, standing, models)
    report_pitch(sets, models)
    report_adaptation(sets.actors, models)
    segmenter.report(arguments.data)
    report_fusion(arguments.data, standing, models)
    if not arguments.no_peers:
        report_peers(sets.actors)


if __name__ == "__main__":
    main()
