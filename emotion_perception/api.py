"""The Python API: the commands as functions, which take paths or loaded objects alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from emotion_perception import recordings
from emotion_perception.errors import InputError, ModelError, SettingError
from emotion_perception.models.file import load_model
from emotion_perception.models.model import Model
from emotion_perception.models.registry import find_method
from emotion_perception.pages.writing import check_page
from emotion_perception.pipeline.settings import ClassifierSettings, SegmenterSettings
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.recordings import ReadOptions, Recording
from emotion_perception.settings import share_out
from emotion_perception.study import dataset as datasets
from emotion_perception.study import summarizing, training
from emotion_perception.study.adapting import AdaptSettings
from emotion_perception.study.annotating import Annotator
from emotion_perception.study.batch import Batch
from emotion_perception.study.classifying import classified_rows, models_for
from emotion_perception.study.dataset import Dataset
from emotion_perception.study.evaluation import evaluate_method, evaluate_models
from emotion_perception.study.manifest import read_manifest
from emotion_perception.study.robot_events import event_source
from emotion_perception.study.summary_page import write_summary
from emotion_perception.study.trials import CurveSettings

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
    actions: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """What `emotion` would carry for a recording, as records that suit `pandas.DataFrame`.

    With `events`, the records are those of `emotion/events`. `actions` adds the facial actions.
    The options are those of `open_recording`, and the segmenter's and classifier's settings.
    """
    annotator = replace(_annotator(body_model, face_model, options), events=events, actions=actions)
    return list(annotator.records([path], Batch()))


def summarize(
    manifest: Location,
    by: str | Sequence[str] = (),
    *,
    report: Location | None = None,
    overwrite: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """What people showed in each group of rows, as records that suit `pandas.DataFrame`.

    `by` names the manifest's columns that make a group. The options are those of `annotate` and
    `event_curves`, and `baseline`, as "condition=rest". `report` names a page to write.
    """
    if report:
        check_page(report, overwrite)
    summary = _summary(manifest, by, **options)
    if report:
        write_summary(report, summary, overwrite)
    return summary.table()


def event_curves(
    manifest: Location, events_from: Location, by: str | Sequence[str] = (), **options: Any
) -> list[dict[str, Any]]:
    """What people showed around a robot's events: a record for each group, event and time.

    `events_from` is a topic or a CSV. The options are `before` and `after` in seconds,
    `event_names`, `baseline`, and those of `annotate`.
    """
    return _summary(manifest, by, events_from=events_from, **options).curves()


def classify(
    data: Dataset | Location,
    model: Model | Location = "default",
    *,
    modality: Modality | None = None,
    adapt: bool = True,
    baseline: str = "",
    **options: Any,
) -> list[dict[str, Any]]:
    """Each row's result, with the manifest's other columns. The options read a manifest.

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
    ordinary: Dataset | Location | None = None,
    **settings: Any,
) -> Model:
    """Train a model. With `measure`, its `card["accuracy"]` is found by cross-validation.

    `ordinary` holds movements that show no emotion, of which a body model learns to say `unknown`.
    """
    chosen = find_method(method, settings)
    plain = None if ordinary is None else _dataset(ordinary)
    return training.train(
        _dataset(data), chosen, modality=modality, measure=measure, ordinary=plain
    )


def evaluate(
    data: Dataset | Location,
    method: str | None = None,
    *,
    model: Model | Location = "default",
    split: str = "person",
    modality: Modality | None = None,
    live: bool = False,
    closed_set: bool = False,
    predictions: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Cross-validate a method by `split`, or without one, score a trained model as it is.

    The settings are the method's, or for a model `adapt` and `baseline`, as in `classify`.
    With `predictions`, the result has a field of that name, with a record for each row.
    """
    if (model != "default" or closed_set) if method else split != "person":
        raise SettingError("give either a model, or a method with its split and settings")
    if method:
        chosen = find_method(method, settings)
        return evaluate_method(
            _dataset(data), chosen, split, modality=modality, live=live, with_rows=predictions
        )
    adapting, dataset = AdaptSettings().updated(settings), _dataset(data)
    models = _models(dataset, model, modality)
    return evaluate_models(
        dataset, models, adapting, live=live, closed_set=closed_set, with_rows=predictions
    )


def _annotator(
    body_model: Model | Location, face_model: Model | Location, options: dict[str, Any]
) -> Annotator:
    models: dict[str, Model] = {
        modality: _model(model, modality)
        for modality, model in zip(MODALITIES, (body_model, face_model), strict=True)
        if model != "none"
    }
    segmenter, classifier, reading = share_out(
        options, SegmenterSettings(), ClassifierSettings(), ReadOptions()
    )
    return Annotator(models, reading, segmenter, classifier)


def _summary(
    manifest: Location,
    by: str | Sequence[str],
    *,
    baseline: str = "",
    events_from: Location | None = None,
    event_names: str | Sequence[str] = (),
    body_model: Model | Location = "default",
    face_model: Model | Location = "default",
    actions: bool = False,
    jobs: int = 0,
    scheduler: str = "",
    **options: Any,
) -> summarizing.Summary:
    sides: dict[str, Any] = {
        name: options.pop(name) for name in ("before", "after") if name in options
    }
    rows = read_manifest(manifest)
    words = [event_names] if isinstance(event_names, str) else event_names
    source = event_source(events_from, words, rows)
    summary = summarizing.summarize(
        Path(manifest),
        rows,
        replace(_annotator(body_model, face_model, options), robot_events=source, actions=actions),
        by=by,
        baseline=baseline,
        curve_settings=CurveSettings().updated(sides),
        batch=Batch(jobs, scheduler),
    )
    if summary.errors:
        raise InputError(summary.errors[0])
    if source and not summary.event_names:
        raise InputError(f"{source.text} has no event within a row that has a result")
    return summary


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
