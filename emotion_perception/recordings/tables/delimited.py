"""Delimited text, as programs write it and as spreadsheets save it."""

from __future__ import annotations

import csv
import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from functools import cached_property, lru_cache
from itertools import islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Points
from emotion_perception.recordings.rows import to_stamp

logger = logging.getLogger(__name__)

Line = tuple[int, list[str]]
"""A row's line number and cells."""

_HEADER_LINES = 50
_MAX_LINE_LENGTH = 1 << 22
_BLOCK_CELLS = 1 << 16
_MISSING = {"", "nan", "-nan", "-nan(ind)", "na", "n/a", "#n/a", "null", "none", "-"}
_DECIMAL = re.compile(r"[-+]?\d*[.,]\d+")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NOT_IN_KEY = re.compile(r"[^\w]|_")


@lru_cache(maxsize=1 << 14)
def column_key(name: str) -> str:
    """Reduce a column's name to what counts: "Hip Center X" and "hip_center_x" are the same."""
    return _NOT_IN_KEY.sub("", name).lower()


@dataclass
class Table:
    """The rows below a header."""

    path: Path
    delimiter: str
    header: list[str]
    header_line: int
    """0 if the file has no header, and `header` was made up."""
    ragged: bool = False
    """Whether a row may leave out the empty cells at its end."""
    _marks: dict[str, int] = field(default_factory=dict)
    """The line on which the decimal mark was first met."""

    @cached_property
    def keys(self) -> dict[str, int]:
        """The place of each column, by `column_key`."""
        return {column_key(name): index for index, name in enumerate(self.header)}

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(map(column_key, self.header))

    def column(self, *names: str) -> int | None:
        """Find the first of these columns that the table has."""
        for name in names:
            key = column_key(name)
            if self._counts[key] > 1:
                raise InputError(f"more than one column is named {name}")
            if key in self.keys:
                return self.keys[key]
        return None

    def rows(self) -> Iterator[Line]:
        """Stream the rows that are not blank. They may be shorter than the header."""
        width = len(self.header)
        with closing(text_lines(self.path)) as text:
            lines = islice(text, self.header_line, None)
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    line = self.header_line + reader.line_num
                    if len(cells) > width and any(map(str.strip, cells[width:])):
                        raise InputError(
                            f"line {line} has {len(cells)} cells, but the header has {width}: "
                            f"is there a {self.delimiter!r} in a cell without quotes?"
                        )
                    if any(map(str.strip, cells)):
                        yield line, cells
            except csv.Error as error:
                line = self.header_line + reader.line_num
                raise InputError(
                    f"line {line} is malformed, as by a stray quote: {error}"
                ) from None

    @property
    def block_rows(self) -> int:
        """How many rows to convert at a time."""
        return max(32, _BLOCK_CELLS // len(self.header))

    def blocks(self, first_point: int, *, quiet: bool = False) -> Iterator[list[Line]]:
        """Stream `full_rows`, many at a time."""
        rows = self.full_rows(first_point, quiet=quiet)
        while block := list(islice(rows, self.block_rows)):
            yield block

    def full_rows(self, first_point: int, *, quiet: bool = False) -> Iterator[Line]:
        """Stream rows with a cell for each column. One may stop before the column `first_point`."""
        width = max(index for index, name in enumerate(self.header) if name.strip()) + 1
        rows = self.rows()
        for line, cells in rows:
            if len(cells) < width and not self.ragged and any(map(str.strip, cells[first_point:])):
                if next(rows, None):
                    raise InputError(f"line {line} has {len(cells)} cells, but needs {width}")
                if not quiet:
                    logger.warning("%s: the last line is cut short, and was left out", self.path)
                return
            yield line, cells if len(cells) >= width else cells + [""] * (width - len(cells))

    def numbers(self, block: Sequence[Line], columns: Sequence[int]) -> Points:
        """Read cells as (rows, columns), with NaN for an empty one."""
        pick = itemgetter(*columns) if len(columns) > 1 else lambda cells: (cells[columns[0]],)
        values = np.empty((len(block), len(columns)))
        for row, (line, cells) in zip(values, block, strict=True):
            picked = pick(cells)
            try:
                row[:] = picked
                if "." not in self._marks and "." in "".join(picked):
                    self._meet(".", line)
            except ValueError:
                row[:] = [self.number(cells[i], line, self.header[i]) for i in columns]
        with np.errstate(over="ignore"):
            return values.astype(np.float32)

    def number(self, cell: str, line: int, name: str) -> float:
        """Read one cell, with NaN for an empty one."""
        plain = self._plain(cell, line)
        try:
            return math.nan if plain.lower() in _MISSING else float(plain)
        except ValueError:
            raise _not_a_number(cell, line, name) from None

    def stamps(self, block: Sequence[Line], column: int, ns_per_unit: int) -> list[int]:
        """Read times in a known unit as nanoseconds."""
        name = self.header[column]
        times = ((line, self.exact(cells[column], line, name)) for line, cells in block)
        return [to_stamp(time, ns_per_unit, f"line {line}") for line, time in times]

    def exact(self, cell: str, line: int, name: str) -> Decimal:
        """Read a number to its last digit: a float cannot hold today's date in nanoseconds."""
        with suppress(InvalidOperation):
            if (value := Decimal(self._plain(cell, line))).is_finite() and value.adjusted() < 30:
                return value
        raise _not_a_number(cell, line, name)

    def _plain(self, cell: str, line: int) -> str:
        """Spell a number as Python does."""
        for mark in ".,":
            if mark in cell and mark not in self._marks:
                self._meet(mark, line)
        return cell.strip().replace("\N{MINUS SIGN}", "-").replace(",", ".")

    def _meet(self, mark: str, line: int) -> None:
        """Accept a decimal mark, unless it might separate thousands."""
        marks = {**self._marks, mark: line}
        if len(marks) > 1:
            raise InputError(
                f"numbers have a point on line {marks['.']} and a comma on line {marks[',']}: "
                "use one decimal mark, and no thousands separators"
            )
        # Semicolons come with decimal commas, and other delimiters with decimal points.
        if (mark == ",") != (self.delimiter == ";"):
            words = (w for _, cells in islice(self.rows(), 100) for c in cells for w in c.split())
            numbers = [word for word in words if mark in word and _DECIMAL.fullmatch(word)]
            if numbers and all(map(_GROUPED.fullmatch, numbers)):
                raise InputError(
                    f"line {line}: the {mark!r} in numbers such as {numbers[0]} may mark decimals "
                    "or thousands: remove thousands separators, or use the other decimal mark"
                )
        self._marks = marks


def find_table(
    path: Path, is_header: Callable[[list[str]], bool], delimiters: str = ",;\t|"
) -> Table | None:
    """Find the header, and with it the delimiter, below any titles. It is given column keys."""
    with closing(text_lines(path)) as lines:
        for line, text in enumerate(islice(lines, _HEADER_LINES), start=1):
            splits = []
            for delimiter in delimiters:
                with suppress(csv.Error):
                    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
                    splits.append((delimiter, cells))
            for delimiter, cells in sorted(splits, key=lambda split: -len(split[1])):
                if cells and is_header([column_key(cell) for cell in cells]):
                    return Table(path, delimiter, cells, line)
    return None


def cell_text(cell: str) -> str:
    """Read a cell as text, undoing `text_cell`."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell.strip()


def text_cell(text: str) -> str:
    """Guard text with an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{text}" if _needs_guard(text) else text


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write a CSV in which text stays text. None is an empty cell."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows(
            [text_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )


def _needs_guard(text: str) -> bool:
    return text.lstrip("'").startswith(("=", "+", "-", "@")) or text != text.strip()


def _not_a_number(cell: str, line: int, name: str) -> InputError:
    return InputError(f"line {line}: {name.strip()} must be a number, not {cell[:40]!r}")


def text_lines(path: Path) -> Generator[str, None, None]:
    """Stream a UTF-8 file's lines, up to a limit on their length."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        while line := file.readline(_MAX_LINE_LENGTH):
            if len(line) == _MAX_LINE_LENGTH:
                raise InputError(f"a line is longer than {_MAX_LINE_LENGTH} characters")
            yield line
