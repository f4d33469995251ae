"""Write any readable recording as a bag or a points CSV."""

from __future__ import annotations

from emotion_perception.cli import options


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("input", help="a recording, or demo")
    parser.add_argument(
        "output", help="a .csv, .mcap, .db3 or .bag file, or a folder for a ROS 2 bag"
    )
    parser.add_argument(
        "--all-topics",
        action="store_true",
        help="copy a whole bag, images included, with our messages in today's version",
    )
    options.add_overwrite(parser)
    options.add_reading(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.recordings import open_recording, write_recording

    if arguments.all_topics:
        from emotion_perception.recordings.bags.upgrading import upgrade_bag

        upgrade_bag(arguments.input, arguments.output, arguments.overwrite)
        return
    recording = open_recording(arguments.input, options.reading(arguments))
    write_recording(arguments.output, recording.frames(), arguments.overwrite)
