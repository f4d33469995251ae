"""What freezing a format and testing it share."""

import hashlib
from importlib.resources import files

import numpy as np

from emotion_perception.points.clip import Clip
from emotion_perception.points.names import NAMED_POINTS
from emotion_perception.study.manifest import Row

TABLE_FRAMES = 6
"""The points CSV holds the bag's first frames."""


def clip(folder, key):
    """With NaN for the points that have been named since."""
    modality = key.partition(".")[0]
    with np.load(folder / "clips.npz") as clips:
        added = len(NAMED_POINTS[modality]) - clips[key].shape[1]
        positions = np.pad(clips[key], ((0, 0), (0, added), (0, 0)), constant_values=np.nan)
        return Clip(modality, positions, embeddings=clips.get(f"embeddings of {key}"))


def predict(model, folder, key):
    """A model's probabilities for a stranger's first clip."""
    return model.predictor.predict_proba(clip(folder, key), model.predictor.new_adaptation())


def manifest_row(folder):
    return Row(folder / "topics.mcap", "topics.mcap", "happy", "=p1", 0.5, 2.0, 15.0, "a", 2)


def network_hash():
    weights = files("emotion_perception.tracking.networks") / "expression.tflite"
    return hashlib.sha256(weights.read_bytes()).hexdigest()
