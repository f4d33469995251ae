"""Save and load models."""

from __future__ import annotations

import dataclasses
from pathlib import Path

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.models.archive import (
    DEFAULT_FOLDER,
    model_path,
    read_arrays,
    reading,
    write_archive,
)
from emotion_perception.models.model import Model
from emotion_perception.models.registry import stored_method
from emotion_perception.outputs import whole_file
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import RATE_HZ
from emotion_perception.points.names import MODALITIES, Modality

_VERSION_1_NAMES = {"habit": "running_bias"}
"""Arrays that have been renamed since."""
_FILTER = "ordinary_filter."
"""The prefix of the arrays that are not the method's."""


def save_model(model: Model, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a model file, whole or not at all."""
    header = {
        "method": model.method.name,
        "modality": model.modality,
        "labels": model.labels,
        "points": model.method.points_used(model.modality),
        "rate_hz": RATE_HZ,
        "min_confidence": model.min_confidence,
        "weight": model.weight,
        "label_thresholds": model.label_thresholds,
        "settings": dataclasses.asdict(model.method),
        **({"note": model.method.note} if model.method.note else {}),
        "card": model.card,
    }
    arrays = model.arrays | {_FILTER + name: a for name, a in model.ordinary_filter.items()}
    with whole_file(path, overwrite) as temporary:
        write_archive(temporary, header, arrays)


def load_model(path: str | Path = "default", modality: Modality | None = None) -> Model:
    """Load a model file, "default" or "dtw_svm". It is checked and warmed up."""
    if path == "default":
        if modality is None:
            raise ModelError("say which default model is meant: body or face")
        path = DEFAULT_FOLDER / f"{modality}.npz"
    with reading(model_path(path)) as (header, archive):
        if header["modality"] not in MODALITIES:
            raise ModelError(f"its modality, {header['modality']!r}, is unknown")
        if modality and header["modality"] != modality:
            raise ModelError(
                f"it is a {header['modality']} model, but a {modality} model is needed"
            )
        if header["rate_hz"] != RATE_HZ:
            raise ModelError(f"it is made for {header['rate_hz']} Hz, not for {RATE_HZ:g} Hz")
        arrays = {_VERSION_1_NAMES.get(name, name): a for name, a in read_arrays(archive).items()}
        model = Model(
            stored_method(header["method"], header["settings"]),
            header["modality"],
            tuple(map(str, header["labels"])),
            {name: a for name, a in arrays.items() if not name.startswith(_FILTER)},
            float(header["min_confidence"]),
            dict(header["card"]),
            float(header.get("weight", 1)),
            {name: float(p) for name, p in dict(header.get("label_thresholds", {})).items()},
            {name[len(_FILTER) :]: a for name, a in arrays.items() if name.startswith(_FILTER)},
        )
        if model.ordinary_filter and model.modality != "body":
            raise ModelError("only a body model can have a filter of ordinary movement")
        if len(set(model.labels)) < len(model.labels) or not 0 <= model.min_confidence <= 1:
            raise ModelError("its labels repeat, or its min_confidence is not a probability")
        if not all(0 <= p <= 1 for p in model.label_thresholds.values()):
            raise ModelError("a label's threshold is not a probability")
        if not 0 <= model.weight <= 1:
            raise ModelError("its weight is not from 0 to 1")
        if tuple(header["points"]) != model.method.points_used(model.modality):
            raise ModelError(f"its points are not those that {model.method.name} reads")
        warm_up(model)
    return model


def load_models(body: str | Path = "default", face: str | Path = "default") -> dict[str, Model]:
    """Load a model for each modality. "none" switches one off."""
    return {
        modality: load_model(path, modality)
        for modality, path in zip(MODALITIES, (body, face), strict=True)
        if path != "none"
    }


def warm_up(model: Model) -> None:
    """Run a model in each way that the pipeline will. That compiles it, and shows a broken one."""
    pose = puppet.body() if model.modality == "body" else puppet.face()
    clip, predictor = Clip(model.modality, np.stack([puppet.placed(pose)] * 8)), model.predictor
    adaptation = predictor.new_adaptation()
    stream = predictor.stream(adaptation)
    stream.update(clip)
    for probabilities in (stream.predict_proba(), predictor.predict_proba(clip, adaptation)):
        if probabilities is None or not np.isfinite(probabilities).all():
            raise ModelError("it gives no probabilities")
        if len(probabilities) != len(model.labels):
            raise ModelError("its labels do not match its arrays")
