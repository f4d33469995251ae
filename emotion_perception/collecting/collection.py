"""A study's folder, to which takes are added one at a time."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.outputs import locked, whole_file
from emotion_perception.points.frames import Frame
from emotion_perception.recordings import write_recording
from emotion_perception.recordings.recording import naming
from emotion_perception.recordings.tables.delimited import Table, cell_text, find_table, text_cell

_TAKES = "takes"
_NEW_HEADER = ("path", "label", "person")
_NUMBER = re.compile(r"(?:^|[/\\])(\d{4,6})-[^/\\]*$")
_SLUG_LENGTH = 24


class Collection:
    """`manifest.csv`, and a bag in `takes/` for each of its new rows."""

    def __init__(self, folder: str | Path) -> None:
        """Refuse now what `add` would refuse, so that nobody acts in vain. Nothing is made yet."""
        self.folder = Path(folder)
        self.manifest = self.folder / "manifest.csv"
        with naming(self.manifest):
            for path in (self.folder, self.folder / _TAKES):
                nearest = next(each for each in (path, *path.parents) if each.exists())
                if not nearest.is_dir() or not os.access(nearest, os.W_OK):
                    raise InputError(f"{nearest} is not a folder that can be written to")
            if self.manifest.exists() and not os.access(self.manifest, os.W_OK):
                raise InputError("it is read-only")
        for name in (*_NEW_HEADER, "person_id"):
            self._cells(name)

    def add(self, frames: Iterable[Frame], label: str, person: str, person_id: str = "") -> Path:
        """Write a take's bag and then its row, each whole or not at all. Return the bag."""
        with self._alone():
            name = f"{_TAKES}/{self._next_number():04d}-{_slug(person)}-{_slug(label)}.mcap"
            write_recording(self.folder / name, frames)
            cells = {"path": name, "label": label, "person": person, "person_id": person_id}
            self._append({column: cell for column, cell in cells.items() if cell})
        return self.folder / name

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Two sensors may record into one study."""
        with naming(self.folder):
            (self.folder / _TAKES).mkdir(parents=True, exist_ok=True)
        with locked(self.folder):
            yield

    def _next_number(self) -> int:
        # A row may outlive its bag, and must not come to mean a new one.
        names = [*self._cells("path"), *(file.name for file in (self.folder / _TAKES).iterdir())]
        return 1 + max((int(m[1]) for name in names if (m := _NUMBER.search(name))), default=0)

    def _table(self) -> Table | None:
        if not self.manifest.exists() or not self.manifest.stat().st_size:
            return None
        if table := find_table(self.manifest, lambda keys: "path" in keys):
            return table
        raise InputError("takes cannot be added: no header row has a column named path")

    def _cells(self, name: str) -> list[str]:
        with naming(self.manifest):
            if not (table := self._table()) or (index := table.column(name)) is None:
                return []
            return [cell_text(cells[index]) for _, cells in table.rows() if index < len(cells)]

    def _append(self, cells: Mapping[str, str]) -> None:
        """Keep every byte that is there: the file is the user's, and may be a spreadsheet's."""
        with naming(self.manifest):
            if table := self._table():
                with self.manifest.open(encoding="utf-8", newline="") as file:
                    lines = file.readlines()
            else:
                table = Table(self.manifest, ",", list(_NEW_HEADER), 1)
                lines = [",".join(_NEW_HEADER) + "\n"]
            row = [""] * len(table.header)
            header = lines[table.header_line - 1].rstrip("\r\n")
            ending = lines[table.header_line - 1].removeprefix(header) or "\n"
            for name, cell in cells.items():
                if (index := table.column(name)) is None:
                    header += table.delimiter + name
                    row.append(cell)
                else:
                    row[index] = cell
        lines[table.header_line - 1] = header + ending
        if not lines[-1].endswith(("\r", "\n")):
            lines[-1] += ending
        with whole_file(self.manifest, overwrite=True) as scratch:
            text = "".join([*lines, _line(row, table.delimiter), ending])
            scratch.write_text(text, encoding="utf-8", newline="")


def _line(cells: Sequence[str], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerow(map(text_cell, cells))
    return text.getvalue().removesuffix("\r\n")


def _slug(name: str) -> str:
    """Only a hint for people. The manifest holds the name."""
    return re.sub(r"\W+", "_", name)[:_SLUG_LENGTH].strip("_") or "_"
