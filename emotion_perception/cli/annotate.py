"""Print what the emotion topic would carry for recordings."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace

from emotion_perception.cli import options
from emotion_perception.cli.printing import finishing, print_records
from emotion_perception.errors import SettingError


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="input", help="a recording, or demo")
    parser.add_argument(
        "--events", action="store_true", help="give the events, such as entered and emotion_started"
    )
    options.add_output(
        parser, "write a .csv, a .jsonl, a bag, a drawn .mp4, ELAN's .eaf or an .xlsx for BORIS"
    )
    options.add_report(parser, "with a timeline and playback")
    options.add_robot_events(parser)
    options.add_pipeline(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.pages.writing import check_page
    from emotion_perception.study.annotating import whole_recording
    from emotion_perception.study.timeline import Timeline, write_timelines

    timelines: list[Timeline] | None = None
    if arguments.report:
        check_page(arguments.report, arguments.overwrite)
        timelines = []
    elif arguments.events_from:
        raise SettingError("--events-from goes with --report, whose timeline shows the events")
    options.check_distinct([*arguments.inputs, arguments.events_from], [arguments.output])
    annotator = options.annotator(arguments, list(map(whole_recording, arguments.inputs)))
    annotator = replace(annotator, events=arguments.events)
    batch = options.batch(arguments)
    if arguments.output:
        annotator.write(
            arguments.inputs,
            arguments.output,
            batch,
            overwrite=arguments.overwrite,
            timelines=timelines,
        )
    else:
        records = annotator.records(arguments.inputs, batch, timelines)
        with finishing(records) if arguments.report else nullcontext():
            print_records(records, ["probabilities"])
    if timelines:
        write_timelines(arguments.report, timelines, arguments.overwrite)
