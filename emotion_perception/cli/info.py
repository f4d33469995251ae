"""Say what a recording or a model holds."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_record

DETAILS = ("confusion", "calibration")
"""Parts of an evaluation that are too bulky for a terminal."""


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument(
        "input", help="a recording, a model file, demo, or default for the shipped models"
    )
    options.add_reading(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.study.describing import describe

    for description in describe(arguments.input, options.reading(arguments)):
        print_record(description, DETAILS)
