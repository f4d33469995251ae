"""Measure what people showed, for each row of a manifest or by condition."""

from __future__ import annotations

from pathlib import Path

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_records
from emotion_perception.errors import SettingError


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("manifest", help="a CSV with a path column, and any of your own")
    parser.add_argument(
        "--by", default="", metavar="A,B", help="the columns that make a group (default: each row)"
    )
    parser.add_argument(
        "--baseline",
        default="",
        metavar="COLUMN=VALUE",
        help="subtract each person's own measures in these rows",
    )
    options.add_output(parser, "write a .csv or a .jsonl instead")
    options.add_report(parser, "with the conditions, each participant and intervals")
    group = options.add_robot_events(parser)
    group.add_argument("--curves", metavar="FILE", help="write the event-locked curves as a table")
    for side, default in (("before", 2.0), ("after", 5.0)):
        text = f"the seconds of a curve {side} each event (default: {default:g})"
        group.add_argument(f"--{side}", default=default, metavar="S", help=text)
    options.add_pipeline(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.pages.writing import check_page
    from emotion_perception.study.manifest import read_manifest
    from emotion_perception.study.summarizing import summarize
    from emotion_perception.study.summary_page import write_summary
    from emotion_perception.study.tables import check_table, write_table
    from emotion_perception.study.trials import CurveSettings

    if arguments.curves and not arguments.events_from:
        raise SettingError("--curves needs --events-from, with a topic or a CSV")
    tables = [path for path in (arguments.output, arguments.curves) if path]
    options.check_distinct([arguments.manifest, arguments.events_from], tables)
    for path in tables:
        check_table(path, arguments.overwrite)
    if arguments.report:
        check_page(arguments.report, arguments.overwrite)
    rows = read_manifest(arguments.manifest)
    sides = {"before": arguments.before, "after": arguments.after}
    summary = summarize(
        Path(arguments.manifest),
        rows,
        options.annotator(arguments, rows),
        by=arguments.by,
        baseline=arguments.baseline,
        curve_settings=CurveSettings().updated(sides),
        batch=options.batch(arguments),
    )
    if len(summary.errors) == len(rows):
        return  # An old output must not be replaced by an empty one.
    table = summary.table()
    if arguments.output:
        write_table(arguments.output, table, arguments.overwrite)
    if arguments.curves and summary.event_names:
        write_table(arguments.curves, summary.curves(), arguments.overwrite)
    if arguments.report:
        write_summary(arguments.report, summary, arguments.overwrite)
    if not arguments.output:
        # A terminal has no room for what is empty or 0 throughout, or for each label's details.
        details = [name for name in table[0] if name.startswith(("p_", "episodes_"))]
        blank = [name for name in table[0] if not any(record[name] for record in table)]
        print_records(table, ["probabilities", *details, *set(blank) - {"coverage", "episodes"}])
