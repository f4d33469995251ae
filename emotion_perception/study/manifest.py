"""The manifest: a table of labelled clips."""

from __future__ import annotations

import logging
import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, islice, repeat
from pathlib import Path
from unicodedata import normalize

from emotion_perception.errors import InputError, SettingError
from emotion_perception.labels import canonical_label
from emotion_perception.limits import MAX_CLIP_S, MAX_MANIFEST_ROWS, MAX_NAME_LENGTH
from emotion_perception.outputs import whole_file
from emotion_perception.recordings.recording import MAX_FPS, naming
from emotion_perception.recordings.tables.delimited import (
    Table,
    cell_text,
    column_key,
    find_table,
    write_rows,
)
from emotion_perception.recordings.tables.times import clock_seconds
from emotion_perception.study.blinding import clip_codes, read_answers

logger = logging.getLogger(__name__)

COLUMNS = ("path", "label", "person", "start", "end", "fps", "person_id")
UNIT_ALIASES = {"start": ("starts", "startseconds"), "end": ("ends", "endseconds")}

_ROWS_WARNED_OF = 20
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")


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
    """Every column's name and text, also the user's own. Labels and numbers are spelled our way."""
    missing: str = ""
    """Why the span is not known, as when R wrote NA for its start. Such a row selects nothing."""


def read_manifest(path: str | Path, folder: Path | None = None) -> list[Row]:
    """Read a manifest's rows, in order. The recordings themselves are not opened.

    Paths count from `folder`, which is the manifest's own unless given.
    """
    path = Path(path)
    folder = folder or path.parent
    with naming(path):
        if table := find_table(path, lambda keys: "path" in keys):
            return _spelled_alike(_read_rows(table, folder))
        if blind := read_answers(path, folder):
            return _spelled_alike(_unblinded(*blind))
        raise InputError("a manifest needs a header row with a column named path")


def by_recording(rows: Iterable[Row]) -> list[list[Row]]:
    """The rows that one reading of a recording serves."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.path, row.fps].append(row)
    return list(groups.values())


def warn_of_rows(notes: Sequence[tuple[Row, str]]) -> None:
    """Log each row's note, if it has one. A long list is cut short."""
    spanned = {row.path for row, _ in notes if row.start_s is not None}
    # pandas writes an event that never happened as empty cells.
    whole = "it has no start or end, unlike others of its recording, so it means all of it"
    told = [
        (row, note or whole)
        for row, note in notes
        if note or (row.path in spanned and row.start_s is None and row.end_s is None)
    ]
    for row, note in told[:_ROWS_WARNED_OF]:
        logger.warning("line %d (%s): %s", row.line, row.text, note)
    if len(told) > _ROWS_WARNED_OF:
        logger.warning("%d more rows have such a note", len(told) - _ROWS_WARNED_OF)


def blind_codes(manifest: Path, rows: Sequence[Row]) -> list[str]:
    """What stands for each of a manifest's rows on a blind page."""
    places = ((r.text, r.start_s, r.end_s, r.person_id, r.person.casefold()) for r in rows)
    return clip_codes(manifest, places)


def column_place(manifest: Path, rows: Sequence[Row], column: str) -> int:
    """Where a column that the user names is among each row's `cells`."""
    names = [name for name, _ in rows[0].cells]
    for place, name in enumerate(names):
        if name and column_key(name) == column_key(column):
            return place
    raise SettingError(f"{manifest} has no column {column!r}, only {', '.join(names)}")


def matching_rows(manifest: Path, rows: Sequence[Row], condition: str) -> list[bool]:
    """Whether each row has a value in a column, given as COLUMN=VALUE in any case."""
    column, equals, value = (part.strip() for part in condition.partition("="))
    if not equals:
        raise SettingError(f"write COLUMN=VALUE, such as condition=rest, not {condition!r}")
    place = column_place(manifest, rows, column)
    return [row.cells[place][1].casefold() == value.casefold() for row in rows]


def read_seconds(table: Table, cell: str, line: int, name: str) -> float:
    """Read seconds, or a time such as 00:02.1 or 1:05:00. NaN for a cell that holds none."""
    if ":" in cell:
        return float(clock_seconds([cell], [line])[0])
    return table.number(cell, line, name)


def locate(
    folder: Path, line: int, text: str, resolve: Callable[[Path], Path] = Path.resolve
) -> Path:
    """The absolute path that a cell names."""
    if not text or "\0" in text:
        raise InputError(f"line {line} has no usable path")
    # In our CSVs, a byte of a name that is not UTF-8 is spelled as Python does.
    text = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda match: chr(int(match[1], 16)), text)
    file = folder / os.path.expanduser(text.replace("\\", "/"))  # noqa: PTH111 (never raises)
    return resolve(file.parent) / file.name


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


def _read_rows(table: Table, folder: Path) -> list[Row]:
    columns = {
        name: index
        for name in COLUMNS
        if (index := table.column(name, *UNIT_ALIASES.get(name, ()))) is not None
    }
    lines = list(islice(table.rows(), MAX_MANIFEST_ROWS + 1))
    if len(lines) > MAX_MANIFEST_ROWS:
        raise InputError(f"it has more rows than the limit of {MAX_MANIFEST_ROWS}: split it")
    if not lines:
        raise InputError("the manifest has no rows")
    rows, names = [], [name.strip() for name in table.header]
    resolve = lru_cache(maxsize=None)(Path.resolve)
    verbatim = columns["path"], columns.get("person_id")
    for line, cells in lines:
        texts = list(islice(chain(map(cell_text, cells), repeat("")), len(names)))
        # macOS and Windows spell an accent differently. Only paths and ids must stay as they are.
        texts = [text if i in verbatim else normalize("NFC", text) for i, text in enumerate(texts)]
        named = {name: texts[index] for name, index in columns.items()}
        row = _read_row(table, line, named, locate(folder, line, named["path"], resolve))
        if table.delimiter == ";":
            texts = [t.replace(",", ".") if _DECIMAL_COMMA.fullmatch(t) else t for t in texts]
        if "label" in columns:
            texts[columns["label"]] = row.label
        for name, seconds in (("start", row.start_s), ("end", row.end_s)):
            if seconds is not None and any(mark in named.get(name, "") for mark in ":,"):
                texts[columns[name]] = str(seconds)
        rows.append(replace(row, cells=tuple(zip(names, texts, strict=True))))
    return rows


def _unblinded(original: Path, answers: dict[str, str]) -> list[Row]:
    """The original's rows, with a rater's labels in place of its own."""
    rows = read_manifest(original)
    codes = blind_codes(original, rows)
    if lost := len(answers.keys() - set(codes)):
        raise InputError(
            f"{lost} of its clips are no longer in {original.name}: "
            "restore the paths, spans and people that it had when the page was made"
        )
    labelled = []
    for row, code in zip(rows, codes, strict=True):
        label = canonical_label(answers.get(code, ""))
        cells = [cell for cell in row.cells if column_key(cell[0]) != "label"]
        labelled.append(replace(row, label=label, cells=(*cells, ("label", label))))
    return labelled


def _read_row(table: Table, line: int, cells: dict[str, str], file: Path) -> Row:
    start_s, end_s, fps = (_read_number(table, line, cells, n) for n in ("start", "end", "fps"))
    known = start_s is not None or not cells.get("start")
    if known and end_s is not None and not 0 < end_s - (start_s or 0) <= MAX_CLIP_S:
        raise InputError(
            f"line {line}: end must come after start, by at most {MAX_CLIP_S:g} seconds"
        )
    if fps and fps > MAX_FPS:
        raise InputError(f"line {line}: fps must be at most {MAX_FPS:g}, not {fps:g}")
    label, person, person_id = (cells.get(name, "") for name in ("label", "person", "person_id"))
    if max(len(label), len(person), len(person_id)) > MAX_NAME_LENGTH:
        raise InputError(f"line {line}: a name is longer than {MAX_NAME_LENGTH} characters")
    label, person_id = ("" if text == "NA" else text for text in (label, person_id))  # R's blank
    missing = ""
    for name, seconds in (("end", end_s), ("start", start_s)):
        if seconds is None and cells.get(name):
            missing = f"{name} is {cells[name]}"
    span = start_s, end_s, fps or 0.0
    label = canonical_label(label)
    return Row(file, cells["path"], label, person, *span, person_id, line, missing=missing)


def _read_number(table: Table, line: int, cells: dict[str, str], name: str) -> float | None:
    cell = cells.get(name, "")
    value = (
        table.number(cell, line, name) if name == "fps" else read_seconds(table, cell, line, name)
    )
    if value < 0 or math.isinf(value):
        raise InputError(f"line {line}: {name} cannot be {value:g}")
    return None if math.isnan(value) else value
