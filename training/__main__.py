"""Remake the shipped models: `python -m training DATA`."""

from __future__ import annotations

import argparse
import logging
import pkgutil
import sys
from pathlib import Path

from emotion_perception.errors import EmotionPerceptionError
from emotion_perception.models.archive import DEFAULT_FOLDER
from emotion_perception.models.file import save_model

# Named, not imported, since the body model needs no camera tracker.
RECIPES = {
    "body": "training.body:body_model",
    "dtw_svm": "training.dtw_svm:dtw_svm_model",
    "face": "training.face.recipe:face_model",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m training", description="Remake the shipped models."
    )
    parser.add_argument("data", type=Path, help="the folder of data sets; see the model cards")
    parser.add_argument("--only", choices=RECIPES, help="remake one of them")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    for name in (arguments.only,) if arguments.only else RECIPES:
        try:
            model = pkgutil.resolve_name(RECIPES[name])(arguments.data)
        except EmotionPerceptionError as error:
            sys.exit(f"error: {error}")
        except ModuleNotFoundError as error:
            sys.exit(f'error: {error}. The face\'s recipe needs: pip install -e ".[camera,train]"')
        save_model(model, DEFAULT_FOLDER / f"{name}.npz", overwrite=True)
        print(f"{name}: balanced accuracy {model.card['accuracy']['balanced_accuracy']:.3f}")


if __name__ == "__main__":
    main()
