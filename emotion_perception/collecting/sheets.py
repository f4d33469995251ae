"""A manifest with all of its columns, for the commands that write it again."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from emotion_perception.recordings.recording import naming
from emotion_perception.recordings.tables.delimited import (
    cell_text,
    column_key,
    find_table,
    text_cell,
)
from emotion_perception.study.manifest import Row, read_manifest
from emotion_perception.study.tables import NUMBER


@dataclass(frozen=True)
class Sheet:
    """What each row means, beside what it says."""

    path: Path
    delimiter: str
    rows: list[Row]
    header: list[str]
    cells: list[list[str]]
    """One for each row and column. Like the header, they are safe to write as they are."""

    @property
    def label_column(self) -> int | None:
        keys = [column_key(name) for name in self.header]
        return keys.index("label") if "label" in keys else None


def read_sheet(path: str | Path, folder: Path | None = None) -> Sheet:
    """Read a manifest as `read_manifest` does, and keep each cell as it was typed."""
    path = Path(path)
    rows = read_manifest(path, folder)
    with naming(path):
        if table := find_table(path, lambda keys: "path" in keys):
            delimiter, lines = table.delimiter, [table.header, *(row for _, row in table.rows())]
        else:  # A blind page's file has the cells of its original.
            delimiter, lines = ",", [[name for name, _ in rows[0].cells]]
            lines += ([text for _, text in row.cells] for row in rows)
    width = len(lines[0])
    header, *cells = ([*map(_safe, line), *[""] * width][:width] for line in lines)
    return Sheet(path, delimiter, rows, header, cells)


def _safe(cell: str) -> str:
    """Guard a formula, but leave a signed number a number."""
    is_number = NUMBER.fullmatch(cell.strip().replace(",", "."))
    return cell.strip() if is_number else text_cell(cell_text(cell))
