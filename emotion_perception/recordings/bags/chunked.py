"""One MCAP file or ROS 1 bag: whole, cut short or damaged.

rosbags' readers need the index at the file's end, skip damage in silence, and unpack without limit.
"""

from __future__ import annotations

import heapq
import math
import mmap
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.recordings.bags.containers import (
    DAMAGE,
    Buffer,
    Chunk,
    ChunkIndex,
    Connection,
    Container,
    Item,
    Message,
    Schema,
)
from emotion_perception.recordings.bags.unpacking import OPENERS, unpack

_RUN_BYTES = 1 << 20
"""Messages outside any chunk are read in runs of about this size."""


@dataclass
class _Block:
    """A chunk, and what it holds."""

    chunk: Chunk
    first_ns: float = math.inf
    counts: Counter[int] = field(default_factory=Counter)


class ChunkedFile:
    """Opening reads the chunks' headers and indexes. It holds nothing open."""

    def __init__(self, path: Path, container: Container) -> None:
        self.damaged: dict[int, int] = {}
        """The size of each stretch that was found unreadable, by its offset."""
        self.definitions: dict[str, bytes] = {}
        """The text of each type, with those that it uses."""
        self._path, self._container = path, container
        self._schemas: dict[int | str, str] = {}
        self._connections: dict[int, Connection] = {}
        self._blocks: list[_Block] = []
        self._indexed: Counter[int] = Counter()
        with self._mapped() as data:
            self.cut_short = not container.is_closed(data)
            self._scan(data)
            found = self._count(data)
        self.counts: Counter[str] = Counter()
        """How many messages each topic should have."""
        self.topics: dict[str, str] = {}
        for number, topic, schema, _ in self._connections.values():
            self.counts[topic] += max(found[number], self._indexed[number])
            if self.counts[topic]:
                self.topics[topic] = self._schemas.get(schema, str(schema))

    def records(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        """Stream (topic, time of receipt, message) in the order of those times."""
        wanted = {n: topic for n, topic, *_ in self._connections.values() if topic in topics}
        blocks = [block for block in self._blocks if wanted.keys() & block.counts]
        waiting: list[tuple[int, int, int, str, bytes]] = []

        def before(limit_ns: float) -> Iterator[tuple[str, int, bytes]]:
            while waiting and waiting[0][0] < limit_ns:
                time_ns, _, _, topic, raw = heapq.heappop(waiting)
                yield topic, time_ns, raw

        with self._mapped() as data:
            for block in sorted(blocks, key=lambda block: block.first_ns):
                yield from before(block.first_ns)
                content, messages = self._read(data, block.chunk)
                for number, time_ns, start, end in messages:
                    if number in wanted:
                        entry = time_ns, block.chunk.start, start, wanted[number]
                        heapq.heappush(waiting, (*entry, content[start:end]))
        yield from before(math.inf)

    @contextmanager
    def _mapped(self) -> Iterator[mmap.mmap]:
        with (
            self._path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data,
        ):
            yield data

    def _scan(self, data: Buffer) -> None:
        run_start = run_end = 0
        for item, start, end in self._walk(
            data, len(self._container.magic), len(data), self.damaged
        ):
            if isinstance(item, Chunk):
                self._blocks.append(_Block(item._replace(end=min(item.end, len(data)))))
            elif isinstance(item, Message):
                if start != run_end or start - run_start > _RUN_BYTES:
                    self._blocks.append(_Block(Chunk(run_start := start, end)))
                self._blocks[-1].chunk = Chunk(run_start, run_end := end)
            elif isinstance(item, ChunkIndex) and self._blocks:
                block = self._blocks[-1]
                block.counts[item.connection] += item.messages
                block.first_ns = min(block.first_ns, item.first_ns)
                self._indexed[item.connection] += item.messages

    def _count(self, data: Buffer) -> Counter[int]:
        """Read the chunks that have no index, or all if the indexes cannot be trusted."""
        # A closed file usually repeats its connections at the end.
        read_all = bool(self.cut_short or self.damaged or self._indexed.keys() - self._connections)
        found: Counter[int] = Counter()
        for block in self._blocks:
            if read_all or not block.counts:
                _, messages = self._read(data, block.chunk)
                block.counts = Counter(message.connection for message in messages)
                block.first_ns = min((message.time_ns for message in messages), default=math.inf)
            found += block.counts
        return found

    def _read(self, data: Buffer, chunk: Chunk) -> tuple[Buffer, list[Message]]:
        """A chunk's sound messages, and the bytes that their offsets refer to."""
        start, end, compression, crc = chunk
        content = unpack(data[start:end], compression) if compression else data
        span = (0, len(content)) if compression else (start, end)
        damaged: dict[int, int] = {}
        messages = [m for m, _, _ in self._walk(content, *span, damaged) if isinstance(m, Message)]
        if damaged and not compression:
            self.damaged |= damaged
        # Damage that has no known place, or that decompression may have spread, spoils it all.
        elif damaged or not content or (crc and crc != zlib.crc32(content[slice(*span)])):
            self.damaged[start] = end - start
            return content, []
        return content, messages

    def _walk(
        self, data: Buffer, at: int, limit: int, damaged: dict[int, int]
    ) -> Iterator[tuple[Item, int, int]]:
        """Yield each record with its start and end, and note the stretches that hold none."""
        held: list[tuple[Item, int, int]] = []
        while at < limit:
            try:
                item, end = self._container.parse(data, at, limit)
            except (EOFError, *DAMAGE) as error:
                end = self._next_record(data, at + 1, limit)
                is_cut = isinstance(error, EOFError) and end == limit and self.cut_short
                # Damage may have begun inside the message before it.
                if held and isinstance(held[0][0], Message) and not is_cut:
                    at = held.pop()[1]
                damaged[at], at = end - at, end
                continue
            self._register(item)
            yield from held
            held, at = [(item, at, end)], end
        yield from held

    def _next_record(self, data: Buffer, at: int, limit: int) -> int:
        """The first offset from which three records in a row parse, or fewer up to the limit."""
        while match := self._container.record_start.search(data, at, limit):
            at = end = match.start()
            with suppress(EOFError, *DAMAGE):
                for _ in range(3):
                    end = end if end == limit else self._container.parse(data, end, limit)[1]
                return at
            at += 1
        return limit

    def _register(self, item: Item) -> None:
        # The first mention may be the damaged one, so a later one replaces it.
        if isinstance(item, Schema) and item.typename:
            self._schemas[item.number] = item.typename
            self.definitions[item.typename] = item.definition
        elif isinstance(item, Connection) and item.topic.isprintable() and item.topic:
            self._connections[item.number] = item
            if isinstance(item.schema, str):
                self.definitions[item.schema] = item.definition
        elif isinstance(item, Chunk) and item.compression not in ("", *OPENERS):
            raise InputError(f"its compression {item.compression[:40]!r} is not one that we read")
