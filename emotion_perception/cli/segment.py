"""List the sudden movements in recordings, or write them as a manifest to label."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_record, print_records
from emotion_perception.errors import SettingError


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="input", help="a recording, or demo")
    options.add_output(parser, "write a manifest with empty labels instead")
    parser.add_argument("--person", default="", metavar="NAME", help="the manifest's person column")
    options.add_settings(parser, "the segmenter")
    options.add_reading(parser)
    options.add_batch(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.collecting.segmenting import movement_records, write_movements
    from emotion_perception.pipeline.settings import SegmenterSettings

    settings = SegmenterSettings().updated(dict(arguments.settings))
    how = options.reading(arguments), settings, options.batch(arguments)
    if arguments.output:
        summary = write_movements(
            arguments.inputs,
            arguments.output,
            *how,
            person=arguments.person,
            overwrite=arguments.overwrite,
        )
        print_record(summary)
    elif arguments.person:
        raise SettingError("--person goes with -o: it fills a column of the manifest")
    else:
        print_records(movement_records(arguments.inputs, *how))
