"""Measure a method by cross-validation, or a trained model as it is."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import tee
from typing import Any

from emotion_perception.cli import options
from emotion_perception.cli.info import DETAILS
from emotion_perception.cli.printing import print_record, print_records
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
    parser.add_argument("--report", metavar="FILE.html", help="also write the results as a page")
    options.add_overwrite(parser)
    options.add_reading(parser)
    options.add_batch(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.pages.writing import check_page
    from emotion_perception.study.reporting import write_evaluation

    if arguments.report:
        check_page(arguments.report, arguments.overwrite)
    printed, kept = tee(_of_method(arguments) if arguments.method else [_of_model(arguments)])
    if arguments.sweep:
        print_records(({name: result[name] for name in _COMPARED} for result in printed), ["note"])
    else:
        print_record(next(printed), DETAILS)
    if arguments.report:
        about = [arguments.manifest]
        if not arguments.method:
            about += [f"model {arguments.model}", *["closed set"] * arguments.closed_set]
        write_evaluation(arguments.report, list(kept), about, arguments.overwrite)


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
    return evaluate_models(*loaded, adapting, live=arguments.live, closed_set=arguments.closed_set)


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
        )
        yield {**result, "settings": {**dict(arguments.settings), **settings}}
