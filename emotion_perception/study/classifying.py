"""Classify a dataset's takes in order, as a model would meet them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.labels import UNKNOWN
from emotion_perception.models.file import load_model
from emotion_perception.models.model import Model
from emotion_perception.models.predictor import Predictor, Probabilities
from emotion_perception.pipeline.evidence import verdict_of
from emotion_perception.pipeline.fusion import Verdict, fuse
from emotion_perception.pipeline.settings import SegmenterSettings
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import frame_count
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.recordings import ReadOptions
from emotion_perception.recordings.tables.delimited import column_key
from emotion_perception.study.adapting import Adaptations, AdaptSettings
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Dataset, Take, load_dataset
from emotion_perception.study.tables import Record, carried

_TICK = frame_count(0.2)


def load_with_models(
    manifest: str | Path,
    model: str | Path,
    modality: Modality | None,
    options: ReadOptions,
    batch: Batch,
) -> tuple[Dataset, dict[str, Model]]:
    """Load a dataset with its `models_for`. A bad model file is refused before the long read."""
    own = None if model == "default" else load_model(model, modality)
    dataset = load_dataset(manifest, options, batch)
    return dataset, models_for(dataset, own, modality)


def models_for(
    dataset: Dataset, model: Model | None, modality: Modality | None
) -> dict[str, Model]:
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


def classified_rows(
    dataset: Dataset, models: Mapping[str, Model], settings: AdaptSettings | None = None
) -> Iterator[Record]:
    """Yield each row's `result_record`, in order."""
    for take, verdict in zip(dataset.takes, classify(dataset, models, settings), strict=True):
        yield result_record(take, verdict)


def result_record(take: Take, verdict: Verdict | None, **more: Any) -> Record:
    """A row's `path` and result, followed by the manifest's other columns."""
    pairs = zip(verdict.labels, verdict.probabilities, strict=True) if verdict else ()
    found = {
        "path": take.row.text,
        "label": verdict.label() if verdict else UNKNOWN,
        "confidence": verdict.top()[1] if verdict else None,
        "probabilities": dict(pairs),
        **{"coverage": take.coverage, "note": take.error or take.note, **more},
    }
    others = (cell for cell in take.row.cells if column_key(cell[0]) != "path")
    return found | carried(others, found)


def classify(
    dataset: Dataset,
    models: Mapping[str, Model],
    settings: AdaptSettings | None = None,
    *,
    live: bool = False,
) -> Iterator[Verdict | None]:
    """Yield a verdict on each take, or None if nobody was found. The models' verdicts are fused.

    With `live`, a model sees what it would on a robot (the segmenter's windows of a body, and a
    face frame by frame), and its verdicts are averaged.
    """
    adaptations = Adaptations(dataset, settings or AdaptSettings())
    for take in dataset.takes:
        heard, unheard = [], []
        for model in models.values():
            if (clip := take.clips.get(model.modality)) is None:
                continue
            predict = (
                partial(_mean_live, model.predictor) if live else model.predictor.predict_proba
            )
            found = predict(clip, adaptations.of(take, model), learn=adaptations.learn)
            if found is not None and (clip.windows or clip.modality != "body"):
                heard.append(verdict_of(model, found))
            elif found is not None:
                # A robot reads only a body that moves. A still one is never fused, and never named.
                unheard.append(verdict_of(model, found).at_threshold(math.inf))
        yield fuse(heard) if heard else next(iter(unheard), None)


def live_verdicts(
    predictor: Predictor[Any], clip: Clip, adaptation: Any = None, *, learn: bool = True
) -> Iterator[Probabilities | None]:
    """What a predictor would say on a robot: of a body's windows, or of a face at each tick."""
    if clip.modality == "body":
        context = min(predictor.context_frames, frame_count(SegmenterSettings().context_s))
        for window, after in zip_longest(clip.windows, clip.windows[1:]):
            final = after is None or after.start != window.start
            frames = clip.with_context(window, context)
            yield predictor.predict_proba(frames, adaptation, learn=learn and final)
    else:
        stream = predictor.stream(adaptation, learn=learn)
        for start in range(0, len(clip), _TICK):
            stream.update(clip[start : start + _TICK])
            yield stream.predict_proba()


def _mean_live(
    predictor: Predictor[Any], clip: Clip, adaptation: Any, *, learn: bool
) -> Probabilities | None:
    verdicts = live_verdicts(predictor, clip, adaptation, learn=learn)
    given = [verdict for verdict in verdicts if verdict is not None]
    return np.mean(given, axis=0) if given else None
