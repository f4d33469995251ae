"""The Python API: the commands as functions, which take paths or loaded objects alike."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from emotion_perception import recordings
from emotion_perception.errors import InputError, ModelError, SettingError
from emotion_perception.models.file import load_model
from emotion_perception.models.model import Model
from emotion_perception.models.registry import find_method
from emotion_perception.pipeline.settings import ClassifierSettings, SegmenterSettings
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.recordings import ReadOptions, Recording
from emotion_perception.settings import share_out
from emotion_perception.study import dataset as datasets
from emotion_perception.study import training
from emotion_perception.study.adapting import AdaptSettings
from emotion_perception.study.annotating import Annotator
from emotion_perception.study.batch import Batch
from emotion_perception.study.classifying import classified_rows, models_for
from emotion_perception.study.dataset import Dataset
from emotion_perception.study.evaluation import evaluate_method, evaluate_models

Location = str | Path


def open_recording(path: Location, **options: Any) -> Recording:
    """Open a recording. The options say what it does not: `fps`, `layout`, `units` and so on."""
    return recordings.open_recording(path, ReadOptions().updated(options))


def load_dataset(
    manifest: Location, *, jobs: int = 0, scheduler: str = "", **options: Any
) -> Dataset:
    """Read a manifest and its clips once, for several calls. Bad files are listed in `.errors`."""
    return datasets.load_dataset(manifest, ReadOptions().updated(options), Batch(jobs, scheduler))


def annotate(
    path: Location,
    *,
    body_model: Model | Location = "default",
    face_model: Model | Location = "default",
    events: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """What `emotion` would carry for a recording, as records that suit `pandas.DataFrame`.

    With `events`, the records are those of `emotion/events`.
    The options are those of `open_recording`, and the segmenter's and classifier's settings.
    """
    models: dict[str, Model] = {
        modality: _model(model, modality)
        for modality, model in zip(MODALITIES, (body_model, face_model), strict=True)
        if model != "none"
    }
    segmenter, classifier, reading = share_out(
        options, SegmenterSettings(), ClassifierSettings(), ReadOptions()
    )
    return list(Annotator(models, reading, segmenter, classifier, events).records([path], Batch()))


def classify(
    data: Dataset | Location,
    model: Model | Location = "default",
    *,
    modality: Modality | None = None,
    adapt: bool = True,
    baseline: str = "",
    **options: Any,
) -> list[dict[str, Any]]:
    """Each row's `path`, `label`, `confidence` and `probabilities`. The options read a manifest.

    `adapt` lets a model adapt on a person's earlier rows. A `baseline`, as "condition=rest", names
    the rows that take the place of that.
    """
    adapting, dataset = AdaptSettings(adapt, baseline), _dataset(data, **options)
    return list(classified_rows(dataset, _models(dataset, model, modality), adapting))


def train(
    data: Dataset | Location,
    method: str,
    *,
    modality: Modality | None = None,
    measure: bool = True,
    **settings: Any,
) -> Model:
    """Train a model. With `measure`, its `card["accuracy"]` is found by cross-validation."""
    chosen = find_method(method, settings)
    return training.train(_dataset(data), chosen, modality=modality, measure=measure)


def evaluate(
    data: Dataset | Location,
    method: str | None = None,
    *,
    model: Model | Location = "default",
    split: str = "person",
    modality: Modality | None = None,
    live: bool = False,
    closed_set: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Cross-validate a method by `split`, or without one, score a trained model as it is.

    The settings are the method's, or for a model `adapt` and `baseline`, as in `classify`.
    """
    if (model != "default" or closed_set) if method else split != "person":
        raise SettingError("give either a model, or a method with its split and settings")
    if method:
        chosen = find_method(method, settings)
        return evaluate_method(_dataset(data), chosen, split, modality=modality, live=live)
    adapting, dataset = AdaptSettings().updated(settings), _dataset(data)
    models = _models(dataset, model, modality)
    return evaluate_models(dataset, models, adapting, live=live, closed_set=closed_set)


def _dataset(data: Dataset | Location, **options: Any) -> Dataset:
    """A manifest that is given by its path must be read whole, as there is no exit status here."""
    if isinstance(data, Dataset):
        if options:
            raise SettingError(f"the dataset is read already: give {min(options)} to load_dataset")
        return data
    dataset = load_dataset(data, **options)
    if dataset.errors:
        raise InputError(f"{dataset.errors[0]} (to go on without such rows, use load_dataset)")
    return dataset


def _model(model: Model | Location, modality: Modality | None) -> Model:
    if not isinstance(model, Model):
        return load_model(model, modality)
    if modality and model.modality != modality:
        raise ModelError(f"it is a {model.modality} model, but a {modality} model is needed")
    return model


def _models(
    dataset: Dataset, model: Model | Location, modality: Modality | None
) -> dict[str, Model]:
    return models_for(dataset, None if model == "default" else _model(model, modality), modality)
