"""One .db3 file of a ROS 2 bag: whole, cut short or damaged."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError

_DAMAGE = (-1, -1, -1, -1)


class SqliteFile:
    """Opening lists the messages. It holds nothing open."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._connected() as database:
            try:
                listed = database.execute("SELECT id, name, type FROM topics").fetchall()
            except sqlite3.DatabaseError as error:
                raise InputError(f"its list of topics cannot be read: {error}") from None
            self.definitions: dict[str, bytes] = {}
            with suppress(sqlite3.DatabaseError):  # Up to Humble, there are none.
                query = "SELECT topic_type, CAST(encoded_message_definition AS BLOB) FROM "
                self.definitions.update(database.execute(query + "message_definitions"))
            rows: NDArray[Any] = np.fromiter(self._rows(database), np.dtype((np.int64, 4)))
        page_size, pages = _stated_size(path)
        self.cut_short = path.stat().st_size < page_size * pages
        self.damaged: dict[int, int] = {}
        """Roughly how many bytes were found unreadable, by the row at which they were met."""
        if (is_damage := rows[:, 3] < 0).any():
            # A row that shares a page with damage may be spoiled without a sign.
            ends = rows[:, 3].clip(0).cumsum()
            places = np.append(ends[is_damage], np.inf)
            near = places[np.searchsorted(places, ends - rows[:, 3])] - ends < page_size
            rows = rows[~(near | is_damage)]
            lost = rows[-1, 1] - len(rows) if len(rows) else 0
            self.damaged[-1] = max(int(lost * ends[-1] / len(ends)), page_size)
        self._index = rows[np.argsort(rows[:, 0], kind="stable")]
        self._names = {number: str(name) for number, name, _ in listed}
        self.counts = Counter(map(self._names.get, rows[:, 2].tolist()))
        self.topics = {str(name): str(kind) for _, name, kind in listed if self.counts[name]}

    def records(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        """Stream (topic, time of receipt, message) in the order of those times."""
        wanted = [number for number, name in self._names.items() if name in topics]
        query = "SELECT CAST(data AS BLOB) FROM messages WHERE id = ?"
        with self._connected() as database:
            for entry in self._index[np.isin(self._index[:, 2], wanted)]:
                time_ns, row, topic, size = entry.tolist()
                try:
                    found = database.execute(query, (row,)).fetchone()
                except sqlite3.DatabaseError:
                    found = None
                if found and found[0] is not None:
                    yield self._names[topic], time_ns, found[0]
                else:
                    self.damaged[row] = size

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        # As immutable it needs no files beside it, but would overlook what a crash left in the log.
        log = Path(f"{self._path}-wal")
        mode = "mode=ro" if log.is_file() and log.stat().st_size else "immutable=1"
        uri = f"{self._path.resolve().as_uri()}?{mode}"
        with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as database:
            # Without this, SQLite refuses a file that is shorter than its header says.
            with suppress(sqlite3.DatabaseError):
                database.execute("PRAGMA writable_schema = ON")
            yield database

    def _rows(self, database: sqlite3.Connection) -> Iterator[tuple[int, ...]]:
        """Each (time, row, topic, size), or -1s for damage. Past that, it probes for rows."""
        query = "SELECT timestamp, id, topic_id, length(data) FROM messages WHERE id > ? ORDER BY 2"
        last, skipped, size = -1, 0, self._path.stat().st_size
        while last < size:
            try:
                for row in database.execute(query, (last,)):
                    if all(isinstance(value, int) for value in row) and row[1] > last:
                        last, skipped = row[1], 0
                        yield row
                    else:
                        yield _DAMAGE
                return
            except sqlite3.DatabaseError:
                yield _DAMAGE
                step = 1 + skipped // 16
                last, skipped = last + step, skipped + step


def _stated_size(path: Path) -> tuple[int, int]:
    """The size of a page and the number of pages, from SQLite's header."""
    with path.open("rb") as file:
        header = file.read(32)
    return int.from_bytes(header[16:18], "big"), int.from_bytes(header[28:32], "big")
