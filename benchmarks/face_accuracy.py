"""Every figure of the face model's card: `python -m benchmarks.face_accuracy DATA`."""

from __future__ import annotations

import argparse
import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.peers import compared
from benchmarks.tables import line, table
from emotion_perception.models.dtw_svm.features import channels
from emotion_perception.models.file import load_model
from emotion_perception.models.model import Model
from emotion_perception.models.sss_knn.streams import DEFAULT_POINTS
from emotion_perception.points.layouts import FACE_68, FACE_MESH, KINECT_HD_FACE
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Dataset, Take, load_dataset
from emotion_perception.study.evaluation import evaluate_models
from emotion_perception.study.metrics import Predictions, summarise
from training.face.views import ONE_MESH, load_views, reduced


def percent(figures: dict[str, Any]) -> str:
    low, high = figures["accuracy_interval"]
    return f"{100 * figures['accuracy']:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def calibration_line(name: str, figures: dict[str, Any]) -> None:
    shares = (figures[key] or 0 for key in ("balanced_accuracy", "named", "named_accuracy"))
    error = f"{figures['calibration_error']:.3f}"
    line(name, percent(figures), *(f"{100 * share:.1f}" for share in shares), error)


def report_stills(manifest: Path, model: Model, batch: Batch) -> None:
    validation = load_dataset(manifest, ReadOptions(crops=True), batch)
    single = reduced(load_views(manifest, batch), FACE_MESH, frame=ONE_MESH)
    cases = {
        "Face Mesh": validation,
        "One mesh in place of the mean": single,
        "Cut to the 68 points' names": reduced(single, FACE_68),
        "The same in 2D": reduced(single, FACE_68, flat=True),
        "Cut to HD Face's names": reduced(single, KINECT_HD_FACE),
    }
    results = {name: evaluate_models(case, {"face": model}) for name, case in cases.items()}
    table("FER2013 validation", "Accuracy", "Balanced", "Named", "Right if named", "ECE")
    for name, figures in results.items():
        calibration_line(name, figures)
    mesh = results["Face Mesh"]
    print(f"\nNo face in {mesh['no_result']} of {mesh['count']}; bar {model.min_confidence}")
    table("Label", "Images", "Recall", "Precision")
    for label, each in mesh["per_class"].items():
        line(
            label, each["count"], *(f"{100 * (each[k] or 0):.0f}" for k in ("recall", "precision"))
        )
    table("Confidence", "Right", "Images")
    for each in mesh["calibration"]:
        line(f"{100 * each['confidence']:.0f}", f"{100 * each['accuracy']:.0f}", each["count"])


def orders(dataset: Dataset) -> dict[str, list[list[Take]]]:
    """Each order is a list of meetings: one person's takes, as a fresh reader is shown them."""
    random = np.random.default_rng(0)
    people = [[t for t in dataset.takes if t.row.person == person] for person in dataset.people]
    grouped, skewed = [], []
    for takes in people:
        for label in dataset.labels:
            own = [take for take in takes if take.row.label == label]
            others = [take for take in takes if take.row.label != label]
            grouped.append(own + others)
            mostly = own + others[: round(len(own) / 9)]
            skewed.append([mostly[index] for index in random.permutation(len(mostly))])
    return {
        "Shuffled": people,
        "Grouped by label, each label first in turn": grouped,
        "90% one label, each label in turn": skewed,
        "Every clip as a first clip": [[take] for take in dataset.takes],
        "Each person's first clip": [takes[:1] for takes in people],
    }


def met(meetings: list[list[Take]], model: Model) -> dict[str, Any]:
    """Score the likelier of happy and sad. Intervals are over people, not meetings."""
    labels, rows, people, truth = ("happy", "sad"), [], [], []
    places = [model.labels.index(label) for label in labels]
    for takes in meetings:
        adaptation = model.predictor.new_adaptation()
        for take in takes:
            pair = model.predictor.predict_proba(take.clips["face"], adaptation)[places]
            rows.append(pair / pair.sum())
            people.append(take.row.person)
            truth.append(labels.index(take.row.label))
    return summarise(Predictions(labels, np.array(truth), np.array(rows), people), 0)


def report_adaptation(actors: Dataset, model: Model) -> None:
    fixed = dataclasses.replace(model, method=model.method.updated({"adapt": False}))
    flat = reduced(actors, FACE_68, flat=True)
    table("RAVDESS, happy or sad", "Clips", "Default", "In 2D", "Not adapting")
    for (name, meetings), in_2d in zip(orders(actors).items(), orders(flat).values(), strict=True):
        cases = ((meetings, model), (in_2d, model), (meetings, fixed))
        line(name, sum(map(len, meetings)), *(percent(met(*case)) for case in cases))
    table("RAVDESS, shuffled", "Accuracy", "Balanced", "Named", "Right if named", "ECE")
    for name, options in {
        "Happy or sad, live": {"closed_set": True, "live": True},
        "All seven labels": {},
    }.items():
        calibration_line(name, evaluate_models(actors, {"face": model}, **options))


def facs_points(take: Take) -> np.ndarray:
    """What the peers see: the paper's 18 points, in the face's own frame."""
    return channels(take.clips["face"].positions, "face", DEFAULT_POINTS["face"])[0]


def report_peers(actors: Dataset, batch: Batch) -> None:
    table("Trained on RAVDESS, one person left out", "Accuracy")
    for name, figures in compared(actors, facs_points, batch):
        line(name, percent(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds face-fer2013 and face-ravdess")
    parser.add_argument("--model", default="default")
    parser.add_argument("--jobs", type=int, default=0, help="processes; 0 uses every core")
    arguments = parser.parse_args()
    model, batch = load_model(arguments.model, "face"), Batch(arguments.jobs)
    print("Per cent, with 95% intervals.")
    report_stills(arguments.data / "face-fer2013" / "validation.csv", model, batch)
    actors = load_dataset(arguments.data / "face-ravdess" / "manifest.csv", batch=batch)
    report_adaptation(actors, model)
    report_peers(actors, batch)


if __name__ == "__main__":
    main()
