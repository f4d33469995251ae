"""The recipe of the default body model."""

from __future__ import annotations

import dataclasses
from pathlib import Path

from emotion_perception.models.model import Model
from emotion_perception.models.registry import find_method
from emotion_perception.study import folds
from emotion_perception.study.batch import Batch
from emotion_perception.study.metrics import summarise
from emotion_perception.study.training import train
from training.data import load_whole


def body_model(data: Path) -> Model:
    """Train on the MPI database's upper bodies, since its actors sit."""
    dataset, method = load_whole(data / "body-mpi" / "manifest.csv"), find_method("stats_ridge")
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
