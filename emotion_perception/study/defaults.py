"""Remake the shipped models: `python -m emotion_perception.study.defaults DATA`."""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Callable
from pathlib import Path

from emotion_perception.errors import EmotionPerceptionError, InputError
from emotion_perception.models.archive import DEFAULT_FOLDER
from emotion_perception.models.file import save_model
from emotion_perception.models.model import Model
from emotion_perception.models.registry import find_method
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.dataset import Dataset, load_dataset
from emotion_perception.study.training import train


def body_model(data: Path) -> Model:
    """Train on the MPI database's upper bodies, since its actors sit."""
    model = train(_load_whole(data / "body-mpi" / "manifest.csv"), find_method("stats_ridge"))
    model.card["training_data"] |= {
        "name": "MPI Emotional Body Expressions Database (Volkova et al. 2014)",
        "terms": "CC BY 4.0 according to third parties; not confirmed with its makers",
    }
    return model


RECIPES: dict[str, Callable[[Path], Model]] = {"body": body_model}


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
