"""Give each row of a manifest a label."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_records


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("manifest", help="a CSV with a path column")
    parser.add_argument("--model", default="default", metavar="M", help="a model file, or default")
    options.add_settings(parser, "adaptation (adapt, baseline)")
    options.add_modality(parser)
    options.add_reading(parser)
    options.add_batch(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.study.adapting import AdaptSettings
    from emotion_perception.study.classifying import classified_rows, load_with_models

    adapting = AdaptSettings().updated(dict(arguments.settings))
    reading, batch = options.reading(arguments), options.batch(arguments)
    loaded = load_with_models(
        arguments.manifest, arguments.model, arguments.modality, reading, batch
    )
    print_records(classified_rows(*loaded, adapting))
