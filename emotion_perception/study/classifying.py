"""Judge a dataset's takes in order, as a model would meet them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.labels import UNKNOWN
from emotion_perception.models.file import load_model
from emotion_perception.models.model import Model
from emotion_perception.models.predictor import Predictor, Probabilities
from emotion_perception.pipeline.fusion import Opinion, fuse
from emotion_perception.pipeline.movements import find_windows
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import frame_count
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Dataset, load_dataset

_TICK = frame_count(0.2)


def load_with_models(
    manifest: str | Path,
    model: str | Path,
    modality: Modality | None,
    options: ReadOptions,
    batch: Batch,
) -> tuple[Dataset, dict[Modality, Model]]:
    """Load a dataset with its `models_for`. A bad model file is refused before the long read."""
    own = None if model == "default" else load_model(model, modality)
    dataset = load_dataset(manifest, options, batch)
    return dataset, models_for(dataset, own, modality)


def models_for(
    dataset: Dataset, model: Model | None, modality: Modality | None
) -> dict[Modality, Model]:
    """The given model, or else the shipped one of each modality that the dataset shows."""
    if model is None:
        if modality and dataset.modalities:
            dataset.choose_modality(modality, modality)  # refuses one that it does not show
        wanted = (modality,) if modality else dataset.modalities or MODALITIES
        return {name: load_model("default", name) for name in wanted}
    if dataset.modalities and model.modality not in dataset.modalities:
        raise ModelError(
            f"the model is for a {model.modality}, but {dataset.path} shows no {model.modality}"
        )
    return {model.modality: model}


def classified_rows(dataset: Dataset, models: Mapping[Modality, Model]) -> Iterator[dict[str, Any]]:
    """Yield each row's `path`, `label`, `confidence` and `probabilities`, in order."""
    for take, opinion in zip(dataset.takes, classify(dataset, models), strict=True):
        pairs = zip(opinion.labels, opinion.probabilities, strict=True) if opinion else ()
        yield {
            "path": take.row.text,
            "label": opinion.label() if opinion else UNKNOWN,
            "confidence": opinion.top()[1] if opinion else None,
            "probabilities": dict(pairs),
        }


def classify(
    dataset: Dataset, models: Mapping[Modality, Model], *, live: bool = False
) -> Iterator[Opinion | None]:
    """Yield an opinion of each take, or None if nobody was found. Body and face are fused.

    A model adapts on each person's earlier rows. With `live`, it sees what it would on a robot
    (the segmenter's windows of a body, and a face frame by frame) and its verdicts are averaged.
    """
    adaptations: dict[tuple[str, Modality], Any] = {}
    for take in dataset.takes:
        opinions = []
        for modality, clip in take.clips.items():
            if model := models.get(modality):
                predictor, key = model.predictor, (take.row.person, modality)
                if key not in adaptations or not take.row.person:
                    adaptations[key] = predictor.new_adaptation()
                found = (
                    _read_live(predictor, clip, adaptations[key])
                    if live
                    else predictor.predict_proba(clip, adaptations[key])
                )
                if found is not None:
                    opinions.append(Opinion(model.labels, found.tolist(), model.min_confidence))
        yield reduce(fuse, opinions) if opinions else None


def live_verdicts(
    predictor: Predictor[Any], clip: Clip, adaptation: Any = None
) -> Iterator[Probabilities | None]:
    """What a predictor would say on a robot: of a body's windows, or of a face at each tick."""
    if clip.modality == "body":
        for window in find_windows(clip.positions, clip.jitter):
            positions = window.segment().within(predictor.context_frames)[1]
            yield predictor.predict_proba(Clip("body", positions), adaptation, learn=window.final)
    else:
        stream = predictor.stream(adaptation)
        for start in range(0, len(clip), _TICK):
            stream.update(clip[start : start + _TICK])
            yield stream.predict_proba()


def _read_live(predictor: Predictor[Any], clip: Clip, adaptation: Any) -> Probabilities | None:
    given = [
        verdict for verdict in live_verdicts(predictor, clip, adaptation) if verdict is not None
    ]
    return np.mean(given, axis=0) if given else None
