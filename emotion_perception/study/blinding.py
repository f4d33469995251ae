"""The codes that stand for a manifest's rows on a blind page, and in the file that it saves."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.recordings.tables.delimited import cell_text, find_table

HEADER = ("clip", "label")


def clip_codes(manifest: Path, rows: Iterable[tuple[object, ...]]) -> list[str]:
    """A code for each row, given what tells it apart. It also stands for the manifest's name."""
    met: Counter[tuple[object, ...]] = Counter()
    codes = []
    for row in rows:
        met[row] += 1
        codes.append(f"{_prefix(manifest)}_{_digest([*row, met[row]])}")
    return codes


def read_answers(path: Path, folder: Path) -> tuple[Path, dict[str, str]] | None:
    """The original in `folder` of a blind page's file, and each code's label. None for others."""
    table = find_table(path, lambda keys: set(HEADER) <= set(keys))
    if table is None:
        return None
    code, label = (table.keys[name] for name in HEADER)
    rows = ([*cells, *[""] * len(table.header)] for _, cells in table.rows())
    answers = {cell_text(cells[code]): cell_text(cells[label]) for cells in rows}
    prefix = next(iter(answers), "").partition("_")[0]
    if not prefix.startswith("clip-"):
        return None
    for file in folder.iterdir():
        if _prefix(file) == prefix:
            return file, answers
    raise InputError(
        f"it was saved from a blind page, whose manifest is not in {folder}: "
        "put it beside that manifest, which must have kept its name"
    )


def _prefix(manifest: Path) -> str:
    return f"clip-{_digest(manifest.name)[:8]}"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
