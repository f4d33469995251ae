"""Give each row of a manifest a label."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_records


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("manifest", help="a CSV with a path column")
    parser.add_argument("--model", default="default", metavar="M", help="a model file, or default")
    options.add_output(parser, "write a .csv or a .jsonl instead")
    options.add_settings(parser, "adaptation (adapt, baseline)")
    options.add_modality(parser)
    options.add_reading(parser)
    options.add_batch(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.study.adapting import AdaptSettings
    from emotion_perception.study.classifying import classified_rows, load_with_models
    from emotion_perception.study.tables import check_table, write_table

    if arguments.output:
        options.check_distinct([arguments.manifest], [arguments.output])
        check_table(arguments.output, arguments.overwrite)
    adapting = AdaptSettings().updated(dict(arguments.settings))
    reading, batch = options.reading(arguments), options.batch(arguments)
    dataset, models = load_with_models(
        arguments.manifest, arguments.model, arguments.modality, reading, batch
    )
    records = classified_rows(dataset, models, adapting)
    if not arguments.output:
        print_records(records, ["note"])
    elif not all(take.error for take in dataset.takes):
        write_table(arguments.output, list(records), arguments.overwrite)
