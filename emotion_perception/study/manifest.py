"""The manifest: a table of labelled clips."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, islice, repeat
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.labels import canonical_label
from emotion_perception.limits import MAX_CLIP_S, MAX_MANIFEST_ROWS, MAX_NAME_LENGTH
from emotion_perception.outputs import whole_file
from emotion_perception.recordings.recording import MAX_FPS, naming
from emotion_perception.recordings.tables.delimited import Table, cell_text, find_table, write_rows

COLUMNS = ("path", "label", "person", "start", "end", "fps", "person_id")
UNIT_ALIASES = {"start": ("starts", "startseconds"), "end": ("ends", "endseconds")}


@dataclass(frozen=True)
class Row:
    """One clip: a recording, or a span of one."""

    path: Path
    """Absolute."""
    text: str = ""
    """The path as it was typed."""
    label: str = ""
    person: str = ""
    """Who this is across recordings, for splitting by person."""
    start_s: float | None = None
    """Seconds from the recording's first frame, like `end_s`."""
    end_s: float | None = None
    fps: float = 0.0
    """The rate of a recording that has no times. 0 if not given."""
    person_id: str = ""
    """Whom to follow in a recording of several people."""
    line: int = 0
    cells: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """Every column's name and text, also of those that are the user's own."""


def read_manifest(path: str | Path) -> list[Row]:
    """Read a manifest's rows, in order. The recordings themselves are not opened."""
    path = Path(path)
    with naming(path):
        table = find_table(path, lambda keys: "path" in keys)
        if table is None:
            raise InputError("a manifest needs a header row with a column named path")
        columns = {
            name: index
            for name in COLUMNS
            if (index := table.column(name, *UNIT_ALIASES.get(name, ()))) is not None
        }
        lines = list(islice(table.rows(), MAX_MANIFEST_ROWS + 1))
        if len(lines) > MAX_MANIFEST_ROWS:
            raise InputError(f"it has more rows than the limit of {MAX_MANIFEST_ROWS}: split it")
        rows, names = [], [name.strip() for name in table.header]
        resolve = lru_cache(maxsize=None)(Path.resolve)
        for line, cells in lines:
            named = {name: cell_text(cells[i]) for name, i in columns.items() if i < len(cells)}
            file = _locate(path.parent, line, named.get("path", ""))
            row = _read_row(table, line, named, resolve(file.parent) / file.name)
            texts = chain(map(cell_text, cells), repeat(""))
            rows.append(replace(row, cells=tuple(zip(names, texts, strict=False))))
        if not rows:
            raise InputError("the manifest has no rows")
    return _spelled_alike(rows)


def write_manifest(path: str | Path, rows: Iterable[Row], overwrite: bool = False) -> None:
    """Write a manifest with paths relative to it, and the optional columns that are used."""
    folder = Path(path).parent.resolve()
    cells = [
        (
            *(Path(os.path.relpath(row.path, folder)).as_posix(), row.label, row.person),
            *(row.start_s, row.end_s, row.fps or None, row.person_id or None),
        )
        for row in rows
    ]
    used = [i for i in range(len(COLUMNS)) if i < 3 or any(row[i] is not None for row in cells)]
    with whole_file(path, overwrite) as scratch:
        write_rows(scratch, ([row[i] for i in used] for row in (COLUMNS, *cells)))


def _spelled_alike(rows: list[Row]) -> list[Row]:
    """Take "anna" for "Anna". As two people, she would be in training and test at once."""
    labels: dict[str, str] = {}
    people: dict[str, str] = {}
    return [
        replace(
            row,
            label=labels.setdefault(row.label.casefold(), row.label),
            person=people.setdefault(row.person.casefold(), row.person),
        )
        for row in rows
    ]


def _locate(folder: Path, line: int, text: str) -> Path:
    if not text or "\0" in text:
        raise InputError(f"line {line} has no usable path")
    # In our CSVs, a byte of a name that is not UTF-8 is spelled as Python does.
    text = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda match: chr(int(match[1], 16)), text)
    return folder / os.path.expanduser(text.replace("\\", "/"))  # noqa: PTH111 (never raises)


def _read_row(table: Table, line: int, cells: dict[str, str], file: Path) -> Row:
    start_s, end_s, fps = (_read_number(table, line, cells, n) for n in ("start", "end", "fps"))
    if end_s is not None and not 0 < end_s - (start_s or 0) <= MAX_CLIP_S:
        raise InputError(
            f"line {line}: end must come after start, by at most {MAX_CLIP_S:g} seconds"
        )
    if fps and fps > MAX_FPS:
        raise InputError(f"line {line}: fps must be at most {MAX_FPS:g}, not {fps:g}")
    label, person, person_id = (cells.get(name, "") for name in ("label", "person", "person_id"))
    if max(len(label), len(person), len(person_id)) > MAX_NAME_LENGTH:
        raise InputError(f"line {line}: a name is longer than {MAX_NAME_LENGTH} characters")
    label = label and canonical_label(label)
    return Row(file, cells["path"], label, person, start_s, end_s, fps or 0.0, person_id, line)


def _read_number(table: Table, line: int, cells: dict[str, str], name: str) -> float | None:
    value = table.number(cells.get(name, ""), line, name)
    if value < 0 or math.isinf(value):
        raise InputError(f"line {line}: {name} cannot be {value:g}")
    return None if math.isnan(value) else value
