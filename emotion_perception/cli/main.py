"""Parse the command line, run one verb, and turn a user's mistake into one message.

Each verb is a module with `add_arguments` and `run`. It imports the library inside `run`, so that
`--help` does not wait for numba.
"""

from __future__ import annotations

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from emotion_perception import __version__
from emotion_perception.cli import (
    annotate,
    classify,
    convert,
    evaluate,
    info,
    label,
    manifest,
    merge,
    prepare,
    record,
    segment,
    summarize,
    train,
)
from emotion_perception.errors import EmotionPerceptionError
from emotion_perception.outputs import exiting_on_signals

_VERBS = (
    info,
    record,
    segment,
    label,
    merge,
    manifest,
    annotate,
    summarize,
    classify,
    train,
    evaluate,
    convert,
    prepare,
)


class _Messages(logging.Handler):
    """Writes warnings and errors to standard error, and remembers if there was an error."""

    failed = False

    def emit(self, record: logging.LogRecord) -> None:
        self.failed |= record.levelno >= logging.ERROR
        print(f"{record.levelname.lower()}: {record.getMessage()}", file=sys.stderr)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="emotion-perception", description="Read people's emotions from body and face."
    )
    parser.add_argument("--version", action="version", version=__version__)
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")
    for verb in _VERBS:
        name = verb.__name__.rpartition(".")[2]
        subparser = verbs.add_parser(name, help=verb.__doc__, description=verb.__doc__)
        verb.add_arguments(subparser)
        subparser.set_defaults(run=verb.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0, or 1 if anything was reported as an error, even if the rest was done."""
    arguments = build_parser().parse_args(argv)
    logger, messages = logging.getLogger("emotion_perception"), _Messages(logging.WARNING)
    logger.addHandler(messages)
    try:
        with exiting_on_signals():
            arguments.run(arguments)
        sys.stdout.flush()
    except EmotionPerceptionError as error:
        logger.error("%s", error)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:
        if not error.filename:
            # As after `| head`, or on a full disk. Python would fail again when it flushes at exit.
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 128 + signal.SIGPIPE
        logger.error("%s: %s", error.filename or "cannot go on", error.strerror or error)
    finally:
        logger.removeHandler(messages)
    return int(messages.failed)
