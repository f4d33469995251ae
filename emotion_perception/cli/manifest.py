"""Make a manifest of annotations from ELAN or BORIS."""

from __future__ import annotations

import sys

from emotion_perception.cli import options


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="input",
        help="an .eaf, a .boris, or BORIS's aggregated events as CSV or TSV",
    )
    options.add_output(parser, "the manifest to write", required=True)
    parser.add_argument(
        "--tier",
        action="append",
        default=[],
        dest="tiers",
        metavar="NAME",
        help="an ELAN tier or tier type to read; may be repeated",
    )
    parser.add_argument("--labels", default="", metavar="A,B", help="keep only these labels")
    parser.add_argument("--recordings", metavar="FOLDER", help="where the recordings are now")


def run(arguments: options.Arguments) -> None:
    from emotion_perception.study.coding.importing import write_as_manifest

    options.check_distinct(arguments.inputs, [arguments.output])
    count = write_as_manifest(
        arguments.inputs,
        arguments.output,
        tiers=arguments.tiers,
        labels=[label for label in arguments.labels.split(",") if label.strip()],
        recordings=arguments.recordings,
        overwrite=arguments.overwrite,
    )
    print(f"Wrote {count} rows to {arguments.output}", file=sys.stderr)
