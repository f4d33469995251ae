"""The options that several verbs share."""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emotion_perception.errors import SettingError
from emotion_perception.models.registry import METHODS
from emotion_perception.points.names import MODALITIES
from emotion_perception.recordings import ReadOptions
from emotion_perception.settings import share_out
from emotion_perception.study.batch import Batch

if TYPE_CHECKING:
    from emotion_perception.study.annotating import Annotator
    from emotion_perception.study.manifest import Row

Parser = argparse.ArgumentParser
Arguments = argparse.Namespace


def add_reading(parser: Parser) -> None:
    group = parser.add_argument_group("what a file does not say")
    for field in dataclasses.fields(ReadOptions):
        options: dict[str, Any] = {"help": field.metadata["description"].replace("%", "%%")}
        if isinstance(field.default, bool):
            options["action"] = argparse.BooleanOptionalAction if field.default else "store_true"
        elif choices := field.metadata["choices"]:
            options["choices"] = [choice for choice in choices if choice]
        group.add_argument(f"--{field.name.replace('_', '-')}", default=field.default, **options)


def reading(arguments: Arguments) -> ReadOptions:
    names = (field.name for field in dataclasses.fields(ReadOptions))
    return ReadOptions().updated({name: getattr(arguments, name) for name in names})


def add_batch(parser: Parser) -> None:
    group = parser.add_argument_group("where the work runs")
    group.add_argument(
        "-j",
        "--jobs",
        type=int,
        default=0,
        metavar="N",
        help="processes (default: all cores, if that pays)",
    )
    group.add_argument("--scheduler", default="", metavar="ADDRESS", help="use this Dask cluster")


def batch(arguments: Arguments) -> Batch:
    return Batch(arguments.jobs, arguments.scheduler)


def add_output(parser: Parser, description: str, *, required: bool = False) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", required=required, help=description)
    add_overwrite(parser)


def add_overwrite(parser: Parser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace a file that exists")


def add_report(parser: Parser, content: str) -> None:
    parser.add_argument("--report", metavar="FILE.html", help=f"also write a page {content}")


def check_distinct(inputs: Sequence[str | None], outputs: Sequence[str | None]) -> None:
    """Refuse to write a table over an input or another output, even with --overwrite."""
    taken = {Path(path).resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if Path(path).resolve() in taken:
            raise SettingError(f"cannot write {path}: the command reads or writes it already")
        taken.add(Path(path).resolve())


def add_robot_events(parser: Parser) -> Any:
    group = parser.add_argument_group("what the robot did")
    group.add_argument(
        "--events-from",
        metavar="TOPIC|FILE.csv",
        help="a topic of the bags, which info lists, or a CSV with time and event columns",
    )
    group.add_argument(
        "--event-name",
        action="append",
        default=[],
        dest="event_names",
        metavar="WORD",
        help="keep the events whose text holds this, as one kind; may be repeated",
    )
    return group


def add_pipeline(parser: Parser) -> None:
    """The options that `annotator` and `batch` read, beside those of `add_robot_events`."""
    for modality in MODALITIES:
        text = "a model file, default or none" + ", or dtw_svm" * (modality == "body")
        parser.add_argument(f"--{modality}-model", default="default", metavar="M", help=text)
    parser.add_argument(
        "--actions", action="store_true", help="add columns for smile, brow raise and parted lips"
    )
    add_settings(parser, "the segmenter or the classifier")
    add_reading(parser)
    add_batch(parser)


def annotator(arguments: Arguments, rows: Sequence[Row]) -> Annotator:
    from emotion_perception.models.file import load_models
    from emotion_perception.pipeline.settings import ClassifierSettings, SegmenterSettings
    from emotion_perception.study.annotating import Annotator
    from emotion_perception.study.robot_events import event_source

    segmenter, classifier = share_out(
        dict(arguments.settings), SegmenterSettings(), ClassifierSettings()
    )
    source = event_source(arguments.events_from, arguments.event_names, rows)
    models = load_models(arguments.body_model, arguments.face_model)
    return Annotator(
        models,
        reading(arguments),
        segmenter,
        classifier,
        robot_events=source,
        actions=arguments.actions,
    )


def add_method(parser: Parser, group: Any, *, required: bool) -> None:
    advice = "how to learn: start with stats_ridge for bodies, or shape_net for faces"
    group.add_argument("--method", choices=METHODS, required=required, help=advice)
    add_settings(parser, "the method")
    add_modality(parser)


def add_modality(parser: Parser) -> None:
    parser.add_argument("--modality", choices=MODALITIES, help="for recordings that hold both")


def add_settings(parser: Parser, of: str) -> None:
    parser.add_argument(
        "--set",
        type=_name_and_value,
        action="append",
        default=[],
        dest="settings",
        metavar="NAME=VALUE",
        help=f"change a setting of {of}; may be repeated",
    )


def _name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    return name.strip(), value.strip()
