"""Keep the points that were tracked in a file, never its images, so that tracking runs once."""

from __future__ import annotations

import dataclasses
import hashlib
import itertools
import json
import logging
import os
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from emotion_perception.outputs import remove_leftovers, scratch_folder
from emotion_perception.points.frames import Frame, Points, TrackedPoints
from emotion_perception.points.layouts import find_layout
from emotion_perception.points.names import Modality
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.tracking.networks.weights import cache_folder

logger = logging.getLogger(__name__)

_ARRAYS = ("positions", "confidences", "embedding", "box", "head")
_BLOCK_BYTES = 4096
_noting: ContextVar[object] = ContextVar("noting", default=None)
"""The draft for which the code that is running tracks."""
_unswept_bytes: dict[Path, int] = {}
"""By folder, what this process has written since it last looked at the folder's size."""


def cached_recording(
    path: Path,
    kind: str,
    modalities: tuple[Modality, ...],
    options: ReadOptions,
    track: Callable[[], Iterator[Frame]],
) -> Recording:
    """A recording that calls `track` only for what the cache lacks."""
    return Recording(path, kind, modalities, partial(cached, path, options, track))


def cached(
    path: Path, options: ReadOptions, track: Callable[[], Iterator[Frame]]
) -> Iterator[Frame]:
    """Stream `track()`, from the cache as far as that goes."""
    with suppress(OSError):
        remove_leftovers(cache_folder())
    if not options.cache_mb:
        yield from track()
        return
    entry = cache_folder() / "points" / f"{_key(path, options)}.zip"
    known, complete = yield from _replay(entry)
    if complete:
        return
    with closing(_Draft(entry, options.cache_mb * 2**20)) as draft:
        frames = _started(track)
        try:
            for number in itertools.count():
                with draft.noting_warnings():
                    frame = next(frames, None)
                if frame is None:
                    break
                draft.add(frame)
                if number >= known:
                    yield frame
        except GeneratorExit:
            with draft.noting_warnings():
                frames.close()
            draft.commit(complete=False)
            raise
        draft.commit(complete=True)


def _started(track: Callable[[], Iterator[Frame]]) -> Generator[Frame, None, None]:
    yield from track()


def _key(path: Path, options: ReadOptions) -> str:
    path = path.resolve()
    files = sorted([*path.glob("*"), *path.glob("*/*")]) if path.is_dir() else [path]
    stats = ((str(file), file.stat()) for file in files if file.is_file())
    identities = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]
    choices = dataclasses.replace(options, cache_mb=0)
    return hashlib.sha256(ascii((_tracker_version(), choices, identities)).encode()).hexdigest()


@cache
def _tracker_version() -> str:
    """A digest of our weights, and of the code that makes the points and names Google's weights."""
    package = Path(__file__).parents[2]
    patterns = (
        "tracking/**/*.py",
        "tracking/**/*.tflite",
        "recordings/images/*.py",
        "recordings/bags/*.py",
    )
    sources = sorted(file for pattern in patterns for file in package.glob(pattern))
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()


def _replay(entry: Path) -> Generator[Frame, None, tuple[int, bool]]:
    """Repeat an entry's warnings and frames. Return their count, and whether they are all."""
    count = 0
    # zipfile meets damage with errors of many kinds. Whatever is missing is tracked again.
    with suppress(Exception), zipfile.ZipFile(entry) as archive:
        if archive.testzip() is None:
            complete, warnings = json.loads(archive.read("summary"))
            for text in warnings:
                logger.warning("%s", text)
            with suppress(OSError):
                os.utime(entry)
            with archive.open("frames") as file:
                while line := file.readline():
                    yield _read_frame(line, file)
                    count += 1
            return count, complete
    return count, False


def _read_frame(line: bytes, file: IO[bytes]) -> Frame:
    def floats(size: int | None) -> Any:
        return None if size is None else np.frombuffer(file.read(4 * size), "<f4").copy()

    modality, stamp_ns, frame_id, up_size, headers = json.loads(line)
    up, people = floats(up_size), []
    for person_id, layout, space, sizes in headers:
        positions, *others = map(floats, sizes)
        people.append(
            TrackedPoints(person_id, find_layout(layout), space, positions.reshape(-1, 3), *others)
        )
    return Frame(modality, stamp_ns, tuple(people), frame_id, up=up)


def _frame_bytes(frame: Frame) -> bytes:
    """A line of JSON with the sizes of the frame's arrays, then their numbers."""
    numbers = bytearray()

    def add(values: Points | None) -> int | None:
        if values is None:
            return None
        numbers.extend(values.astype("<f4").tobytes())
        return values.size

    up_size = add(frame.up)
    headers = [
        (p.id, p.layout.name, p.space, [add(getattr(p, name)) for name in _ARRAYS])
        for p in frame.people
    ]
    line = json.dumps((frame.modality, frame.stamp_ns, frame.frame_id, up_size, headers))
    return f"{line}\n".encode() + numbers


class _Draft(logging.Handler):
    """An entry being written. If the disk fails or the entry outgrows the cache, it gives up."""

    def __init__(self, entry: Path, limit_bytes: int) -> None:
        super().__init__(logging.WARNING)
        self._entry, self._limit_bytes, self._bytes = entry, limit_bytes, _BLOCK_BYTES
        self._warnings: list[str] = []
        self._stack, self._writing = ExitStack(), True
        ours = logging.getLogger("emotion_perception")
        ours.addHandler(self)
        self._stack.callback(ours.removeHandler, self)
        with self._giving_up():
            entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._scratch = self._stack.enter_context(scratch_folder(entry.parents[1])) / "entry"
            self._archive = self._stack.enter_context(zipfile.ZipFile(self._scratch, "w"))
            member = self._archive.open("frames", "w", force_zip64=True)
            self._file = self._stack.enter_context(member)

    @contextmanager
    def noting_warnings(self) -> Iterator[None]:
        """Keep what the block and its threads warn of, since it holds for each later reading."""
        token = _noting.set(self)
        try:
            yield
        finally:
            _noting.reset(token)

    def emit(self, record: logging.LogRecord) -> None:
        if _noting.get() is self and not record.name.endswith(("weights", "jit")):
            self._warnings.append(record.getMessage())

    def add(self, frame: Frame) -> None:
        with self._giving_up():
            self._bytes += self._file.write(_frame_bytes(frame)) if self._writing else 0
        if self._bytes > self._limit_bytes:
            self.close()

    def commit(self, *, complete: bool) -> None:
        """Publish the entry. An incomplete one holds the first frames."""
        with self._giving_up():
            if self._writing:
                self._file.close()
                self._archive.writestr("summary", json.dumps([complete, self._warnings]))
                self._archive.close()
                self._scratch.replace(self._entry)
                _sweep(self._entry.parent, self._bytes, self._limit_bytes)

    def close(self) -> None:
        self._writing = False
        with suppress(OSError, ValueError):
            self._stack.close()

    @contextmanager
    def _giving_up(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            _warn_once(f"tracked points are not cached in {self._entry.parent}: {error.strerror}")
            self.close()


@cache
def _warn_once(text: str) -> None:
    logger.warning(text)


def _sweep(folder: Path, written_bytes: int, limit_bytes: int) -> None:
    """Remove the entries that were used longest ago. Not after each of 30,000 small ones."""
    slack_bytes = limit_bytes // 10
    _unswept_bytes[folder] = _unswept_bytes.get(folder, slack_bytes) + written_bytes
    if _unswept_bytes[folder] <= slack_bytes:
        return
    _unswept_bytes[folder] = 0
    entries = []
    for file in folder.iterdir():
        # Another process may be sweeping too.
        with suppress(FileNotFoundError):
            stat = file.stat()
            entries.append((stat.st_mtime_ns, stat.st_size + _BLOCK_BYTES, file))
    total_bytes = 0
    for index, (_, size, file) in enumerate(sorted(entries, reverse=True)):
        total_bytes += size
        if index and total_bytes > limit_bytes - slack_bytes:
            file.unlink(missing_ok=True)
