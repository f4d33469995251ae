"""The recipe of the shipped `dtw_svm` body model: the default body model's, with another method."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from emotion_perception.models.model import Model
from emotion_perception.models.registry import find_method
from training.body import body_model

_STEP = 1 / 64
"""Support vectors are of about unit size. Rounded to this, they compress to a fifth."""


def dtw_svm_model(data: Path) -> Model:
    model = body_model(data, find_method("dtw_svm", {"legs": "no"}))
    rounded = {
        name: (np.round(model.arrays[name] / _STEP) * _STEP).astype(np.float16)
        for name in ("support", "paths")
    }
    return replace(model, arrays=model.arrays | rounded)
