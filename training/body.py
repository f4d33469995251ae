"""The recipe of the default body model. Any body method can take its method's place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.labels import UNKNOWN
from emotion_perception.models.learning.selection import calibrate
from emotion_perception.models.method import Method
from emotion_perception.models.model import Model
from emotion_perception.models.registry import find_method
from emotion_perception.pipeline.evidence import verdict_of
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.recordings import ReadOptions, open_recording
from emotion_perception.study.classifying import classify, live_verdicts
from emotion_perception.study.dataset import Dataset, Take, cut_takes
from emotion_perception.study.evaluation import PROTOCOLS
from emotion_perception.study.folds import predictions_of
from emotion_perception.study.manifest import Row
from emotion_perception.study.metrics import Predictions, compute_metrics
from emotion_perception.study.training import train
from training.body_sensors import refilmed, standing_before_kinect
from training.data import load_whole

Strangers = dict[str, Model]
"""For each person, a model that never saw them."""

PRECOG = ReadOptions(fps=30)

_COVERAGE = 0.15
"""The share of strangers' clips that is named. A higher threshold adds next to no precision."""


@dataclass(frozen=True)
class BodyData:
    """What a body model learns from, and is measured on."""

    actors: Dataset
    """The seven emotions, read with the default settings."""
    level: Dataset
    """The same, read as known to be level."""
    amused: list[Take]
    """More clips to learn `happy` from."""
    gator: Dataset
    precog: Dataset
    idle: Dataset

    @property
    def training(self) -> Dataset:
        return Dataset(self.level.path, [*self.level.takes, *self.amused])

    @property
    def ordinary(self) -> Dataset:
        return Dataset(self.gator.path, [*self.gator.takes, *self.precog.takes, *self.idle.takes])


def body_model(data: Path, method: Method | None = None) -> Model:
    """Train on the MPI database's upper bodies, and on people who show no emotion."""
    sets, method = load_body_data(data), method or find_method("stats_ridge")
    return finished(sets, method, held_out_models(sets, method))


def load_body_data(data: Path) -> BodyData:
    actors = load_whole(data / "body-mpi" / "manifest.csv")
    more = load_whole(data / "body-mpi" / "manifest-10.csv", ReadOptions(camera_pitch_deg="0"))
    level = Dataset(more.path, [take for take in more.takes if take.row.label in actors.labels])
    amused = [
        replace(take, row=replace(take.row, label="happy"))
        for take in more.matching("label=amusement")
    ]
    gator = load_whole(data / "kinect1-gator" / "manifest.csv")
    precog = load_unlisted(data, "kinect1-precog/Seq*.csv", PRECOG)
    idle = load_unlisted(data, "formats/bvh-idle/*.bvh", ReadOptions())
    return BodyData(actors, level, amused, gator, precog, idle)


def load_unlisted(data: Path, pattern: str, options: ReadOptions) -> Dataset:
    """Recordings that have no manifest. A name ends with its person, after any underscore."""
    rows = [Row(path, person=path.stem.rpartition("_")[2]) for path in sorted(data.glob(pattern))]
    if not rows:
        raise InputError(f"{data / pattern}: no such files")
    takes = [
        take
        for row in rows
        for take in cut_takes(open_recording(row.path, options).frames(), [row])
    ]
    return Dataset(data / pattern, takes)


def held_out_models(sets: BodyData, method: Method) -> Strangers:
    """Leave out each actor in turn, and with them a share of the ordinary people."""
    actors = sets.actors.people
    models: Strangers = {}
    for fold, actor in enumerate(actors):
        unseen = {actor, *sets.ordinary.people[fold :: len(actors)]}
        training, ordinary = (
            Dataset(each.path, [take for take in each.takes if take.row.person not in unseen])
            for each in (sets.training, sets.ordinary)
        )
        models |= dict.fromkeys(unseen, train(training, method, measure=False, ordinary=ordinary))
    return models


def finished(sets: BodyData, method: Method, strangers: Strangers) -> Model:
    """Train on everyone. The held-out models give the threshold, the weight and the card."""
    model = train(sets.training, method, measure=False, ordinary=sets.ordinary)
    clips = each_clip(sets.actors, strangers)
    threshold = round(float(np.quantile(clips.confidence, 1 - _COVERAGE)), 3)
    windows = each_window(refilmed(sets.level, standing_before_kinect), strangers)
    exponent, _ = calibrate(np.log(windows.probabilities), windows.truth)
    model.card["accuracy"] = {
        **{"split": "person", "method": method.name, "modality": "body", "live": False},
        **compute_metrics(clips, threshold),
        "false_alarms": false_alarms(sets.gator, strangers, threshold),
        "note": PROTOCOLS["person"],
    }
    model.card["training_data"] |= {
        "name": "MPI Emotional Body Expressions Database (Volkova et al. 2014); "
        "for ordinary movement, Kinder-Gator, PRECOG (David Jardim) and ReActIdle",
        "terms": "MPI: CC BY 4.0 according to third parties; not confirmed with its makers. "
        "Kinder-Gator states no licence. PRECOG and ReActIdle: MIT",
    }
    return replace(model, min_confidence=threshold, weight=round(min(exponent, 1), 2))


def by_person(dataset: Dataset) -> list[list[Take]]:
    return [[take for take in dataset.takes if take.row.person == who] for who in dataset.people]


def each_clip(dataset: Dataset, models: Strangers, *, live: bool = False) -> Predictions:
    """A verdict on each take, by the model that never saw its person."""
    return each_meeting(by_person(dataset), models, live=live)


def each_meeting(
    meetings: list[list[Take]], models: Strangers, *, live: bool = False
) -> Predictions:
    """A meeting is one person's takes, in the order in which a model adapts to them afresh."""
    verdicts = [
        verdict
        for own in meetings
        for verdict in classify(Dataset(Path(), own), {"": models[own[0].row.person]}, live=live)
    ]
    return predictions_of(Dataset(Path(), [take for own in meetings for take in own]), verdicts)


def each_window(dataset: Dataset, models: Strangers) -> Predictions:
    """Every verdict that a robot would get, against the label of the clip that it falls in."""
    pairs = [pair for own in by_person(dataset) for pair in _live(own, models)]
    takes = Dataset(dataset.path, [take for take, _ in pairs])
    return predictions_of(takes, [verdict for _, verdict in pairs])


def false_alarms(dataset: Dataset, models: Strangers, threshold: float) -> float:
    """The share of recordings in which any window is given a label other than `neutral`."""
    alarms = {
        take
        for each in dataset.takes
        for take, verdict in _live([each], models)
        if verdict.at_threshold(threshold).label() not in (UNKNOWN, "neutral")
    }
    return len(alarms) / len(dataset.takes)


def _live(own: list[Take], models: Strangers) -> Iterator[tuple[Take, Verdict]]:
    model = models[own[0].row.person]
    adaptation = model.predictor.new_adaptation()
    for take in own:
        for found in live_verdicts(model.predictor, take.clips["body"], adaptation):
            if found is not None:
                yield take, verdict_of(model, found)
