"""Measure a method by cross-validation, or a trained model as it is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import tee
from pathlib import Path
from typing import Any

from emotion_perception.cli import options
from emotion_perception.cli.info import DETAILS
from emotion_perception.cli.printing import finishing, print_record, print_records
from emotion_perception.errors import SettingError

_COMPARED = ("settings", "split", "accuracy", "balanced_accuracy", "calibration_error", "note")


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("manifest", help="a CSV with path, label and person columns")
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("--model", default="default", metavar="M", help="a model file, or default")
    options.add_method(parser, subject, required=False)
    parser.add_argument(
        "--split",
        choices=("person", "clip", "frame"),
        help="what is kept out of training (default: person; the others overstate accuracy)",
    )
    parser.add_argument(
        "--sweep", action="store_true", help="compare the settings that the method's paper compares"
    )
    parser.add_argument(
        "--live", action="store_true", help="average the verdicts that each clip would get live"
    )
    parser.add_argument(
        "--closed-set", action="store_true", help="let a model choose only the manifest's labels"
    )
    options.add_report(parser, "of the results")
    parser.add_argument(
        "--predictions", metavar="FILE", help="also write each row's result, as .csv or .jsonl"
    )
    options.add_overwrite(parser)
    options.add_reading(parser)
    options.add_batch(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.pages.writing import check_page
    from emotion_perception.study.evaluation_page import write_evaluation
    from emotion_perception.study.tables import check_table, write_table

    if arguments.report:
        check_page(arguments.report, arguments.overwrite)
    if arguments.predictions:
        options.check_distinct([arguments.manifest], [arguments.predictions])
        check_table(arguments.predictions, arguments.overwrite)
    printed, kept = tee(_of_method(arguments) if arguments.method else [_of_model(arguments)])
    with finishing(printed) if arguments.report or arguments.predictions else nullcontext():
        if arguments.sweep:
            print_records(({name: each[name] for name in _COMPARED} for each in printed), ["note"])
        else:
            print_record(_figures(next(printed)), DETAILS)
    results = list(kept)
    if arguments.predictions:
        rows = [
            row | ({"settings": result["settings"]} if arguments.sweep else {})
            for result in results
            for row in result["predictions"]
        ]
        write_table(arguments.predictions, rows, arguments.overwrite)
    if arguments.report:
        about = [Path(arguments.manifest).name]
        if not arguments.method:
            about += [f"model {Path(arguments.model).name}", *["closed set"] * arguments.closed_set]
        write_evaluation(arguments.report, list(map(_figures, results)), about, arguments.overwrite)


def _figures(result: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in result.items() if name != "predictions"}


def _of_model(arguments: options.Arguments) -> dict[str, Any]:
    from emotion_perception.study.adapting import AdaptSettings
    from emotion_perception.study.classifying import load_with_models
    from emotion_perception.study.evaluation import evaluate_models

    if arguments.split or arguments.sweep:
        raise SettingError("--split and --sweep go with --method: a model is scored as it is")
    adapting = AdaptSettings().updated(dict(arguments.settings))
    reading, batch = options.reading(arguments), options.batch(arguments)
    loaded = load_with_models(
        arguments.manifest, arguments.model, arguments.modality, reading, batch
    )
    return evaluate_models(
        *loaded,
        adapting,
        live=arguments.live,
        closed_set=arguments.closed_set,
        with_rows=bool(arguments.predictions),
    )


def _of_method(arguments: options.Arguments) -> Iterator[dict[str, Any]]:
    from emotion_perception.models.registry import find_method
    from emotion_perception.study.dataset import load_dataset
    from emotion_perception.study.evaluation import evaluate_method

    if arguments.closed_set:
        raise SettingError(
            "--closed-set goes with --model: a method learns only the manifest's labels"
        )
    method, batch = (
        find_method(arguments.method, dict(arguments.settings)),
        options.batch(arguments),
    )
    dataset = load_dataset(arguments.manifest, options.reading(arguments), batch)
    modality = dataset.choose_modality(arguments.modality, method.made_for)
    for settings in method.sweep(modality) if arguments.sweep else ({},):
        result = evaluate_method(
            dataset,
            method.updated(settings),
            arguments.split or "person",
            modality=modality,
            live=arguments.live,
            batch=batch,
            with_rows=bool(arguments.predictions),
        )
        yield {**result, "settings": {**dict(arguments.settings), **settings}}
