"""Write a page that plays a manifest's rows, and takes a label for each by key press."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_record


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("manifest", help="a CSV with a path column, as from segment -o")
    options.add_output(parser, "the .html page to write", required=True)
    parser.add_argument(
        "--labels",
        default="",
        metavar="A,B,C",
        help="the labels to offer (default: the usual ones)",
    )
    parser.add_argument(
        "--blind", action="store_true", help="start with no labels, and hide files' names"
    )
    options.add_reading(parser)
    options.add_batch(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.collecting.labelling import write_labeller

    summary = write_labeller(
        arguments.manifest,
        arguments.output,
        arguments.labels.split(","),
        blind=arguments.blind,
        options=options.reading(arguments),
        batch=options.batch(arguments),
        overwrite=arguments.overwrite,
    )
    print_record(summary)
