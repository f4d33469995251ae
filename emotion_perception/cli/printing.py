"""Results go to standard output: as JSON Lines for programs, and as a table for people."""

from __future__ import annotations

import json
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

Record = Mapping[str, Any]

_ROWS_TO_MEASURE = 50


def print_records(records: Iterable[Record], hidden: Sequence[str] = ()) -> None:
    """Print records as they come. A table leaves out the `hidden` columns."""
    if not sys.stdout.isatty():
        encode = json.JSONEncoder(check_circular=False).encode
        sys.stdout.writelines(encode(record) + "\n" for record in records)
        return
    records = iter(records)
    head = list(islice(records, _ROWS_TO_MEASURE))
    if not head:
        print("(nothing found)")
        return
    columns = [name for name in head[0] if name not in hidden]
    widths = [max(len(name), *(len(_text(record[name])) for record in head)) for name in columns]
    rows = ([_text(record[name]) for name in columns] for record in chain(head, records))
    for row in chain([columns], rows):
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def finishing(work: Iterable[object]) -> Iterator[None]:
    """If the reader of standard output goes away, as `head` does, finish the work for the files."""
    try:
        yield
    except BrokenPipeError:
        deque(work, maxlen=0)


def print_record(record: Record, hidden: Sequence[str] = ()) -> None:
    """Print one record. People get a line for each field, indented by depth."""
    if sys.stdout.isatty():
        _print_fields(record, hidden, "")
    else:
        print_records([record])


def _print_fields(record: Record, hidden: Sequence[str], indent: str) -> None:
    width = max(map(len, record), default=0)
    for name, value in record.items():
        if name in hidden:
            continue
        if isinstance(value, Mapping) and any(
            isinstance(v, Mapping | list) for v in value.values()
        ):
            print(indent + _text(name))
            _print_fields(value, hidden, indent + "  ")
        else:
            print(f"{indent}{_text(name):{width}}  {_text(value)}")


def _text(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}" if not 0 < abs(value) < 1e-3 else f"{value:.1e}"
    if isinstance(value, Mapping):
        return "  ".join(f"{_text(name)} {_text(inner)}" for name, inner in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    # A label or id must not steer the terminal.
    return str(value) if str(value).isprintable() else repr(value)
