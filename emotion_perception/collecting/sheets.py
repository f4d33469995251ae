"""A manifest with all of its columns, for the commands that write it again."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from emotion_perception.recordings.recording import naming
from emotion_perception.recordings.tables.delimited import Table, cell_text, find_table, text_cell
from emotion_perception.study.manifest import Row, read_manifest

_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Sheet:
    """What each row means, beside what it says."""

    table: Table
    rows: list[Row]
    header: list[str]
    cells: list[list[str]]
    """One for each row and column. Like the header, they are safe to write as they are."""


def read_sheet(path: str | Path) -> Sheet:
    """Read a manifest, and keep the columns that mean nothing to us."""
    path = Path(path)
    rows = read_manifest(path)
    with naming(path):
        table = find_table(path, lambda keys: "path" in keys)
        assert table, "read_manifest found it"
        width = len(table.header)
        cells = [[*map(_safe, row), *[""] * width][:width] for _, row in table.rows()]
    return Sheet(table, rows, [_safe(name) for name in table.header], cells)


def _safe(cell: str) -> str:
    """Guard a formula, but leave a signed number a number."""
    return cell.strip() if _NUMBER.fullmatch(cell.strip()) else text_cell(cell_text(cell))
