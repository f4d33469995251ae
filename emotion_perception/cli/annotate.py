"""Print what the emotion topic would carry for recordings."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_records
from emotion_perception.settings import share_out


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="input", help="a recording, or demo")
    for modality in ("body", "face"):
        parser.add_argument(
            f"--{modality}-model",
            default="default",
            metavar="M",
            help="a model file, default or none",
        )
    parser.add_argument(
        "--events", action="store_true", help="give the events, such as entered and emotion_started"
    )
    options.add_output(parser, "write a .csv, a .jsonl, a bag or a drawn .mp4 instead")
    parser.add_argument(
        "--report", metavar="FILE.html", help="also write a page with a timeline and playback"
    )
    options.add_settings(parser, "the segmenter or the classifier")
    options.add_reading(parser)
    options.add_batch(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.models.file import load_models
    from emotion_perception.pages.writing import check_page
    from emotion_perception.pipeline.settings import ClassifierSettings, SegmenterSettings
    from emotion_perception.study.annotating import Annotator
    from emotion_perception.study.timeline import Timeline, write_timelines

    timelines: list[Timeline] | None = None
    if arguments.report:
        check_page(arguments.report, arguments.overwrite)
        timelines = []
    segmenter, classifier = share_out(
        dict(arguments.settings), SegmenterSettings(), ClassifierSettings()
    )
    models = load_models(arguments.body_model, arguments.face_model)
    annotator = Annotator(
        models, options.reading(arguments), segmenter, classifier, arguments.events
    )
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
        print_records(annotator.records(arguments.inputs, batch, timelines), ["probabilities"])
    if timelines:
        write_timelines(arguments.report, timelines, arguments.overwrite)
