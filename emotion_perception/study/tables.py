"""Results as tables that pandas and R read as they are."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from emotion_perception.errors import InputError
from emotion_perception.labels import AFFECT
from emotion_perception.outputs import check_writable
from emotion_perception.recordings.tables.delimited import column_key
from emotion_perception.recordings.writing import write_records

Record = dict[str, Any]

NUMBER = re.compile(r"[-+]?\d*\.?\d+([eE][-+]?\d{1,3})?")


def in_usual_order(labels: Iterable[str]) -> list[str]:
    """Each label once: the usual ones in their usual order, and then the user's own."""
    used = set(labels)
    return [*(label for label in AFFECT if label in used), *sorted(used - set(AFFECT))]


def probability_column(label: str) -> str:
    return f"p_{label}"


_USUAL_COLUMNS = frozenset(map(probability_column, AFFECT))


def carried(cells: Iterable[tuple[str, str]], taken: Collection[str]) -> Record:
    """A manifest's cells, to stand beside results. A taken name gets `manifest_` in front."""
    record: Record = {}
    for name, text in cells:
        name = name.lower() if column_key(name) in ("path", "label", "person") else name
        while name in taken or name in record or name in _USUAL_COLUMNS:
            name = f"manifest_{name}"
        if name:
            record[name] = text
    return record


def check_table(path: str | Path, overwrite: bool = False) -> None:
    """Refuse a path that `write_table` would refuse, before the work that fills the table."""
    if Path(path).suffix.lower() not in (".csv", ".jsonl"):
        raise InputError(f"cannot write {path}: end a table's name with .csv or .jsonl")
    check_writable(path, overwrite)


def write_table(path: str | Path, records: Sequence[Record], overwrite: bool = False) -> None:
    """Write JSON Lines, or a CSV in which a column for each label replaces `probabilities`."""
    check_table(path, overwrite)
    columns = [name for record in records[:1] for name in record if name != "probabilities"]
    labels = in_usual_order(name for each in records for name in each.get("probabilities", ()))
    stream_table(path, records, columns, labels, overwrite)


def stream_table(
    path: str | Path,
    records: Iterable[Record],
    columns: Sequence[str],
    labels: Sequence[str],
    overwrite: bool = False,
) -> None:
    """Write records as they come. A CSV has these columns, and one for each label's probability."""
    if Path(path).suffix.lower() == ".csv":
        records = _flat(records, labels)
    header = tuple(dict.fromkeys((*columns, *map(probability_column, labels))))
    write_records(path, records, header, overwrite)


def _flat(records: Iterable[Record], labels: Sequence[str]) -> Iterator[Record]:
    for record in records:
        # A label that this verdict's model does not know has 0. With no verdict, all are empty.
        odds = record.get("probabilities")
        own = {probability_column(name): odds.get(name, 0.0) if odds else None for name in labels}
        yield {name: _signed(name, value) for name, value in record.items()} | own


def _signed(name: str, value: object) -> object:
    """A manifest's -3 stays a number. As text it would get the guard against formulas."""
    is_signed = isinstance(value, str) and value[:1] in "+-" and NUMBER.fullmatch(value)
    return Decimal(str(value)) if is_signed and name != "person_id" else value
