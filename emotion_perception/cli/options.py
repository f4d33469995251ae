"""The options that several verbs share."""

from __future__ import annotations

import argparse
import dataclasses
from typing import Any

from emotion_perception.models.registry import METHODS
from emotion_perception.points.names import MODALITIES
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.batch import Batch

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
