"""Print what the emotion topic would carry for recordings."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_records


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="input", help="a recording, or demo")
    for modality in ("body", "face"):
        parser.add_argument(
            f"--{modality}-model",
            default="default",
            metavar="M",
            help="a model file, default or none",
        )
    options.add_output(parser, "write a .csv, a .jsonl or a bag instead")
    options.add_settings(parser, "the segmenter or the classifier")
    options.add_reading(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.models.file import load_models
    from emotion_perception.pipeline.classifier import ClassifierSettings
    from emotion_perception.pipeline.pipeline import Pipeline
    from emotion_perception.pipeline.segmenter import SegmenterSettings
    from emotion_perception.recordings import emotion_record, open_recording, write_emotions
    from emotion_perception.study.annotating import from_origin

    segmenter, classifier = options.share_out(arguments, SegmenterSettings(), ClassifierSettings())
    models = load_models(arguments.body_model, arguments.face_model)
    for path in arguments.inputs:
        origin_ns, frames = from_origin(open_recording(path, options.reading(arguments)))
        pipeline = Pipeline(
            models, SegmenterSettings().updated(segmenter), ClassifierSettings().updated(classifier)
        )
        emotions = pipeline.run(frames)
        if arguments.output:
            write_emotions(arguments.output, emotions, origin_ns, arguments.overwrite)
        else:
            print_records((emotion_record(e, origin_ns) for e in emotions), ["probabilities"])
