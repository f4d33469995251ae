"""Fetch the tracker's weights and compile the kernels, so that a first start need not."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_record
from emotion_perception.points.names import MODALITIES


def add_arguments(parser: options.Parser) -> None:
    for modality in MODALITIES:
        parser.add_argument(
            f"--{modality}-model",
            default="default",
            metavar="M",
            help="the model that will be used: a file, default or none",
        )


def run(arguments: options.Arguments) -> None:
    from emotion_perception.study.preparing import prepare

    print_record(prepare(arguments.body_model, arguments.face_model))
