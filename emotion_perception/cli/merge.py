"""Keep the rows that several people labelled alike, and report their agreement."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_record


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("manifests", nargs="+", metavar="manifest", help="one person's labels")
    options.add_output(parser, "the merged manifest to write", required=True)
    parser.add_argument(
        "--min-agree", type=int, metavar="N", help="how many must agree on a row (default: all)"
    )
    parser.add_argument(
        "--folder", help="the original manifest's folder, if no file here lies beside it"
    )


def run(arguments: options.Arguments) -> None:
    from emotion_perception.collecting.agreement import merge_labels

    print_record(
        merge_labels(
            arguments.manifests,
            arguments.output,
            arguments.min_agree,
            folder=arguments.folder,
            overwrite=arguments.overwrite,
        )
    )
