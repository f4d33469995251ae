"""Remake the shipped models: `python -m emotion_perception.study.defaults DATA`."""

from __future__ import annotations

import argparse
import dataclasses
import logging
import sys
from collections.abc import Callable
from itertools import product
from pathlib import Path

from emotion_perception.errors import EmotionPerceptionError, InputError
from emotion_perception.models.archive import DEFAULT_FOLDER
from emotion_perception.models.file import save_model
from emotion_perception.models.model import Model
from emotion_perception.models.registry import find_method
from emotion_perception.points.layouts import FACE_MESH, KINECT_HD_FACE
from emotion_perception.recordings import ReadOptions
from emotion_perception.study import folds
from emotion_perception.study.batch import Batch
from emotion_perception.study.classifying import classify
from emotion_perception.study.dataset import Dataset, load_dataset
from emotion_perception.study.evaluation import evaluate_models
from emotion_perception.study.folds import predictions_of
from emotion_perception.study.metrics import TARGET_PRECISION, choose_threshold, summarise
from emotion_perception.study.training import train


def body_model(data: Path) -> Model:
    """Train on the MPI database's upper bodies, since its actors sit."""
    dataset, method = _load_whole(data / "body-mpi" / "manifest.csv"), find_method("stats_ridge")
    # From here up, held-out clips and live windows are both right about half the time, and a higher
    # bar only names fewer. `train` would go by whole clips alone.
    model = dataclasses.replace(train(dataset, method), min_confidence=0.45)
    predictions = folds.held_out(dataset, method, "body", "person", Batch())
    model.card["accuracy"] |= summarise(predictions, model.min_confidence)
    model.card["training_data"] |= {
        "name": "MPI Emotional Body Expressions Database (Volkova et al. 2014)",
        "terms": "CC BY 4.0 according to third parties; not confirmed with its makers",
    }
    return model


def face_model(data: Path) -> Model:
    """Train on our own tracker's meshes of FER2013. Its validation images only measure."""
    # Imported here, since the body model needs no camera tracker.
    from emotion_perception.study.views import (
        MEAN_MESH,
        ONE_MESH,
        load_views,
        reduced,
        without_copies,
    )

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
    validation = _load_whole(folder / "validation.csv", ReadOptions(crops=True))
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


RECIPES: dict[str, Callable[[Path], Model]] = {"body": body_model, "face": face_model}


def _load_whole(manifest: Path, options: ReadOptions | None = None) -> Dataset:
    dataset = load_dataset(manifest, options)
    if dataset.errors:
        raise InputError(f"{manifest}: a shipped model must learn from all of its rows")
    return dataset


def main() -> None:
    parser = argparse.ArgumentParser(description="Remake the shipped models.")
    parser.add_argument("data", type=Path, help="the folder of data sets; see the model cards")
    parser.add_argument("--only", choices=RECIPES, help="remake one of them")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    for modality in (arguments.only,) if arguments.only else RECIPES:
        try:
            model = RECIPES[modality](arguments.data)
        except EmotionPerceptionError as error:
            sys.exit(f"error: {error}")
        save_model(model, DEFAULT_FOLDER / f"{modality}.npz", overwrite=True)
        print(f"{modality}: balanced accuracy {model.card['accuracy']['balanced_accuracy']:.3f}")


if __name__ == "__main__":
    main()
