"""Prompt a person to act each label, and add the takes from the live topics to a study."""

from __future__ import annotations

import dataclasses
import logging
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from emotion_perception.cli import options
from emotion_perception.cli.printing import print_record
from emotion_perception.cli.prompter import Prompter
from emotion_perception.collecting.script import Script
from emotion_perception.errors import EmotionPerceptionError
from emotion_perception.labels import canonical_label
from emotion_perception.points.frames import Frame

_METAVARS = {"person": "NAME", "labels": "A,B,C", "takes": "N", "person_id": "ID"}


def add_arguments(parser: options.Parser) -> None:
    parser.add_argument("study", help="a folder, new or with a manifest.csv to add to")
    for field in dataclasses.fields(Script):
        default = f" (default: {field.default:g})" if field.default else ""
        parser.add_argument(
            f"--{field.name.replace('_', '-')}",
            default=field.default,
            required=field.name in ("person", "labels"),
            metavar=_METAVARS.get(field.name, "S"),
            help=field.metadata["description"] + default,
        )
    parser.add_argument("--namespace", default="", metavar="NS", help="of bodies and faces")


def run(arguments: options.Arguments) -> None:
    from emotion_perception.collecting.collection import Collection
    from emotion_perception.collecting.guiding import Guide

    names = (field.name for field in dataclasses.fields(Script))
    script = Script().updated({name: getattr(arguments, name) for name in names})
    collection, prompter = Collection(arguments.study), Prompter()
    try:
        from emotion_perception.nodes.recorder import listening
    except ImportError as error:
        raise EmotionPerceptionError(
            f"record listens to ROS 2 topics, but {error.name or error} cannot be imported: "
            "source ROS 2, and the workspace in which emotion_perception was built"
        ) from None
    guide = Guide(collection, script, prompter.show)
    for handler in logging.getLogger("emotion_perception").handlers:
        handler.addFilter(prompter)

    with _noting_signals() as signals, listening(arguments.namespace) as receive:

        def receive_or_stop(timeout_s: float) -> Frame | None:
            if signals:
                raise SystemExit(128 + signals[0])
            return receive(timeout_s)

        try:
            guide.run(receive_or_stop)
        finally:
            prompter.clear()
            manifest = str(collection.manifest) if collection.manifest.exists() else None
            kept = {label: guide.kept[label] for label in script.labels}
            summary = {"manifest": manifest, "person": script.person, "takes": kept}
            print_record(summary | {"model_labels": list(map(canonical_label, script.labels))})


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Only note a request to stop, so that it never falls between a take's bag and its row."""
    signals: list[int] = []
    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            before = signal.signal(number, lambda number, _: signals.append(number))
            stack.callback(signal.signal, number, before)
        yield signals
