"""The recipe of the default face model."""

from __future__ import annotations

import dataclasses
from itertools import product
from pathlib import Path

from emotion_perception.models.model import Model
from emotion_perception.models.registry import find_method
from emotion_perception.points.layouts import FACE_MESH, KINECT_HD_FACE
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.classifying import classify
from emotion_perception.study.evaluation import evaluate_models
from emotion_perception.study.folds import predictions_of
from emotion_perception.study.metrics import TARGET_PRECISION, choose_threshold
from emotion_perception.study.training import train
from training.data import load_whole
from training.face.views import MEAN_MESH, ONE_MESH, load_views, reduced, without_copies


def face_model(data: Path) -> Model:
    """Train on our own tracker's meshes of FER2013. Its validation images only measure."""
    folder, method = data / "face-fer2013", find_method("shape_net", {"preset": "large"})
    training = without_copies(load_views(folder / "train.csv"))
    rows = range(len(training.takes))
    trial = train(training.subset(row for row in rows if row % 6), method, measure=False)
    bars, trusted = [], TARGET_PRECISION["face"] + 0.02  # a margin, since new images vary as well
    # The bar must hold for a single mesh and for the poorest layout too.
    for layout, frame in product((FACE_MESH, KINECT_HD_FACE), (MEAN_MESH, ONE_MESH)):
        held_out = reduced(training.subset(rows[::6]), layout, frame=frame)
        opinions = list(classify(held_out, {"face": trial}))
        bars.append(choose_threshold(predictions_of(held_out, opinions), trusted))
    model = dataclasses.replace(train(training, method, measure=False), min_confidence=max(bars))
    validation = load_whole(folder / "validation.csv", ReadOptions(crops=True))
    model.card["accuracy"] = evaluate_models(validation, {"face": model}) | {
        "note": "FER2013's validation images, none of which trained or calibrated the model. "
        "A face that was not found counts as wrong. The set names no people, so some may recur."
    }
    model.card["training_data"] |= {
        "name": "FER2013 (Carrier and Courville, in Goodfellow et al. 2013)",
        "terms": "Images from the web; no licence statement was seen",
        "seconds": None,
    }
    return model
