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
    options.add_batch(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.models.file import load_models
    from emotion_perception.pipeline.classifier import ClassifierSettings
    from emotion_perception.pipeline.segmenter import SegmenterSettings
    from emotion_perception.study.annotating import Annotator

    segmenter, classifier = options.share_out(arguments, SegmenterSettings(), ClassifierSettings())
    models = load_models(arguments.body_model, arguments.face_model)
    annotator = Annotator(models, options.reading(arguments), segmenter, classifier)
    batch = options.batch(arguments)
    if arguments.output:
        annotator.write(arguments.inputs, arguments.output, batch, overwrite=arguments.overwrite)
    else:
        print_records(annotator.records(arguments.inputs, batch), hidden=["probabilities"])
