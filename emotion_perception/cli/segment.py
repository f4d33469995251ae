"""List the sudden movements in a recording."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_records


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("input", help="a recording, or demo")
    options.add_settings(parser, "the segmenter")
    options.add_reading(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.pipeline.segmenter import SegmenterSettings
    from emotion_perception.recordings import open_recording
    from emotion_perception.study.annotating import movements

    settings = SegmenterSettings().updated(dict(arguments.settings))
    print_records(movements(open_recording(arguments.input, options.reading(arguments)), settings))
