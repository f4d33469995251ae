"""Train a model on a manifest, and measure it on people whom it has not seen."""

from __future__ import annotations

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_record

_SHOWN = ("split", "accuracy", "balanced_accuracy", "balanced_accuracy_interval", "chance", "note")


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("manifest", help="a CSV with path, label and person columns")
    options.add_method(parser, parser, required=True)
    options.add_output(parser, "the model file to write", required=True)
    parser.add_argument(
        "--no-measure",
        action="store_true",
        help="skip the cross-validation that finds its accuracy",
    )
    parser.add_argument(
        "--ordinary",
        metavar="MANIFEST",
        help="movements that show no emotion: a body model learns to say unknown of them",
    )
    options.add_reading(parser)
    options.add_batch(parser)


def run(arguments: options.Arguments) -> None:
    from emotion_perception.models.file import save_model
    from emotion_perception.models.registry import find_method
    from emotion_perception.outputs import check_writable
    from emotion_perception.study.dataset import load_dataset
    from emotion_perception.study.training import train

    check_writable(arguments.output, arguments.overwrite)
    method, batch = (
        find_method(arguments.method, dict(arguments.settings)),
        options.batch(arguments),
    )
    reading = options.reading(arguments)
    dataset = load_dataset(arguments.manifest, reading, batch)
    ordinary = load_dataset(arguments.ordinary, reading, batch) if arguments.ordinary else None
    measure = not arguments.no_measure
    model = train(
        dataset,
        method,
        modality=arguments.modality,
        measure=measure,
        ordinary=ordinary,
        batch=batch,
    )
    save_model(model, arguments.output, overwrite=arguments.overwrite)
    accuracy = {name: model.card["accuracy"][name] for name in _SHOWN} if measure else {}
    summary = {"model": arguments.output, "modality": model.modality, "labels": model.labels}
    print_record({**summary, "min_confidence": model.min_confidence, **accuracy})
