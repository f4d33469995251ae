"""Every figure of the face model's card: `python -m benchmarks.face_accuracy DATA`."""

from __future__ import annotations

import argparse
import dataclasses
import importlib.util
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.peers import compared
from benchmarks.tables import line, table
from emotion_perception.api import annotate
from emotion_perception.labels import canonical_label
from emotion_perception.models.dtw_svm.features import channels
from emotion_perception.models.file import load_model
from emotion_perception.models.model import Model
from emotion_perception.models.sss_knn.streams import DEFAULT_POINTS
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.points.clip import Clip
from emotion_perception.points.layouts import FACE_68, FACE_MESH, KINECT_HD_FACE, Layout
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.batch import Batch
from emotion_perception.study.classifying import classify
from emotion_perception.study.dataset import Dataset, Take, load_dataset
from emotion_perception.study.metrics import Predictions, compute_metrics
from emotion_perception.tracking.camera import Colour
from training.face.faces import UPSET

COLUMNS = ("Accuracy", "Balanced", "Named", "Right if named", "Upset named happy", "ECE")

CHANGES: dict[str, Callable[[Colour], Colour]] = {
    "Shrunk to 30 px": lambda image: cv2.resize(image, (30, 30), interpolation=cv2.INTER_AREA),
    "A fifth wider": lambda image: cv2.resize(image, (58, 48)),
    "A fifth of the light, in a JPEG of quality 70": lambda image: cv2.imdecode(
        cv2.imencode(".jpg", image // 5, (cv2.IMWRITE_JPEG_QUALITY, 70))[1], cv2.IMREAD_COLOR
    ),
    "Shrunk to 16 px": lambda image: cv2.resize(image, (16, 16), interpolation=cv2.INTER_AREA),
    "Nose and mouth painted over": lambda image: cv2.ellipse(
        image, (24, 39), (19, 14), 0, 0, 360, (230, 200, 170), -1
    ),
}


def percent(figures: dict[str, Any]) -> str:
    low, high = figures["accuracy_interval"]
    return f"{100 * figures['accuracy']:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def shares(*values: float | None) -> list[str]:
    return [f"{100 * (value or 0):.1f}" for value in values]


def report_verdicts(name: str, dataset: Dataset, verdicts: list[Verdict | None]) -> dict[str, Any]:
    """Print a row of `COLUMNS`."""
    truth = [take.row.label for take in dataset.takes]
    figures = compute_metrics(
        Predictions.collect(truth, verdicts, [t.row.person for t in dataset.takes])
    )
    upset = [verdict for verdict, label in zip(verdicts, truth, strict=True) if label in UPSET]
    costly = np.mean([bool(verdict) and verdict.label() == "happy" for verdict in upset])
    rates = shares(*(figures[k] for k in ("balanced_accuracy", "named", "named_accuracy")), costly)
    line(name, percent(figures), *rates, f"{figures['calibration_error']:.3f}")
    return figures


def report_model(name: str, dataset: Dataset, model: Model, **options: Any) -> dict[str, Any]:
    return report_verdicts(name, dataset, list(classify(dataset, {"face": model}, **options)))


def reduced(dataset: Dataset, layout: Layout, *, flat: bool = False) -> Dataset:
    """Keep only the face points that a layout names, and no embedding."""
    kept = np.where(layout.sources[:, :1] < 0, np.nan, [1, 1, not flat]).astype(np.float32)
    takes = [
        Take(take.row, {k: Clip(k, c.positions * kept, c.space) for k, c in take.clips.items()})
        for take in dataset.takes
    ]
    return Dataset(dataset.path, takes)


def degraded(dataset: Dataset, change: Callable[[Colour], Colour], batch: Batch) -> Dataset:
    """Track a changed copy of each image."""
    with tempfile.TemporaryDirectory() as folder:
        rows = ["path,label"]
        for number, take in enumerate(dataset.takes):
            cv2.imwrite(f"{folder}/{number}.png", change(cv2.imread(str(take.row.path))))
            rows.append(f"{number}.png,{take.row.label}")
        (manifest := Path(folder, "faces.csv")).write_text("\n".join(rows))
        return load_dataset(manifest, ReadOptions(crops=True, cache_mb=0), batch)


def report_fer(dataset: Dataset) -> None:
    """The `fer` package's classifier, given the same crop as ours. It names every face."""
    from fer.fer import FER

    peer, verdicts = FER(offsets=(0, 0)), []
    for take in dataset.takes:
        image = cv2.imread(str(take.row.path))
        (found,) = peer.detect_emotions(image, [(0, 0, *image.shape[:2])])
        scores = {canonical_label(label): float(p) for label, p in found["emotions"].items()}
        verdicts.append(Verdict(tuple(scores), list(scores.values()), 0))
    report_verdicts("`fer`", dataset, verdicts)


def report_stills(manifest: Path, model: Model, batch: Batch) -> None:
    stills = load_dataset(manifest, ReadOptions(crops=True), batch)
    table("FER+ validation", *COLUMNS)
    figures = report_model("Camera route", stills, model)
    for name, change in CHANGES.items():
        report_model(name, degraded(stills, change, batch), model)
    report_model("The mesh alone", reduced(stills, FACE_MESH), model)
    report_model("Cut to the 68 points", reduced(stills, FACE_68), model)
    report_model("The same in 2D", reduced(stills, FACE_68, flat=True), model)
    report_model("Cut to HD Face's points", reduced(stills, KINECT_HD_FACE), model)
    if importlib.util.find_spec("fer"):
        report_fer(stills)
    print(f"\nNo face in {figures['no_result']} of {figures['count']}.")
    print(f"Thresholds: {model.min_confidence}, and {model.label_thresholds}")
    table("Label", "Images", "Recall", "Precision")
    for label, each in figures["per_class"].items():
        line(label, each["count"], *shares(each["recall"], each["precision"]))


def report_video(folder: Path, model: Model) -> None:
    table("Calm people on video", "Verdicts", "`neutral`", "`unknown`", "Another label", "Speaking")
    for kind in ("talk", "signs"):
        records = [
            record
            for path in sorted((folder / kind).iterdir())
            for record in annotate(path, body_model="none", face_model=model)
            if record["tracked"]
        ]
        labels = np.array([record["label"] for record in records])
        neutral, unknown = (np.mean(labels == label) for label in ("neutral", "unknown"))
        speaking = np.mean([bool(record["speaking"]) for record in records])
        line(kind, len(records), *shares(neutral, unknown, 1 - neutral - unknown, speaking))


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
    return compute_metrics(Predictions(labels, np.array(truth), np.array(rows), people), 0)


def report_adaptation(actors: Dataset, model: Model) -> None:
    fixed = dataclasses.replace(model, method=model.method.updated({"adapt": False}))
    flat = reduced(actors, FACE_68, flat=True)
    table("RAVDESS, happy or sad", "Clips", "Default", "In 2D", "Not adapting")
    for (name, meetings), in_2d in zip(orders(actors).items(), orders(flat).values(), strict=True):
        cases = ((meetings, model), (in_2d, model), (meetings, fixed))
        line(name, sum(map(len, meetings)), *(percent(met(*case)) for case in cases))
    table("RAVDESS, all seven labels", *COLUMNS)
    report_model("Shuffled", actors, model)


def facs_points(take: Take) -> np.ndarray:
    """What the peers see: the paper's 18 points, in the face's own frame."""
    return channels(take.clips["face"].positions, "face", DEFAULT_POINTS["face"])[0]


def report_peers(actors: Dataset, batch: Batch) -> None:
    table("Trained on RAVDESS, one person left out", "Accuracy")
    for name, figures in compared(actors, facs_points, batch):
        line(name, percent(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the data sets of the model's card")
    parser.add_argument("--model", default="default")
    parser.add_argument("--jobs", type=int, default=0, help="processes; 0 uses every core")
    arguments = parser.parse_args()
    model, batch = load_model(arguments.model, "face"), Batch(arguments.jobs)
    print("Per cent, with 95% intervals.")
    report_stills(arguments.data / "face-fer2013" / "validation_ferplus.csv", model, batch)
    report_video(arguments.data / "video-ordinary", model)
    actors = load_dataset(arguments.data / "face-ravdess" / "manifest.csv", batch=batch)
    report_adaptation(actors, model)
    report_peers(actors, batch)


if __name__ == "__main__":
    main()
