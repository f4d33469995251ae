"""Keep the points that were tracked in a file, never its images, so that tracking runs once."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import logging
import os
import tempfile
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from emotion_perception.points.frames import Frame, Points, TrackedPoints
from emotion_perception.points.layouts import find_layout
from emotion_perception.points.names import Modality
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.tracking.networks.weights import cache_folder

logger = logging.getLogger(__name__)

_ARRAYS = ("positions", "confidences", "embedding", "box", "head")
_MEMBER = "frames"
_COMPLETE = b"complete"
"""The archive's comment, unless its reader stopped early and it holds only the first frames."""

_BLOCK_BYTES = 4096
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
    if not options.cache_mb:
        yield from track()
        return
    entry = cache_folder() / "points" / f"{_key(path, options)}.zip"
    known, complete = yield from _replay(entry)
    if complete:
        return
    draft = _Draft(entry, options.cache_mb * 2**20)
    try:
        for number, frame in enumerate(track()):
            draft.add(frame)
            if number >= known:
                yield frame
        draft.commit(_COMPLETE)
    except GeneratorExit:
        draft.commit(b"")
        raise
    finally:
        draft.discard()


def _key(path: Path, options: ReadOptions) -> str:
    path = path.resolve()
    files = sorted([*path.glob("*"), *path.glob("*/*")]) if path.is_dir() else [path]
    stats = ((str(file), file.stat()) for file in files if file.is_file())
    identities = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]
    choices = dataclasses.replace(options, cache_mb=0)
    return hashlib.sha256(ascii((_tracker_version(), choices, identities)).encode()).hexdigest()


@cache
def _tracker_version() -> str:
    """A digest of the code that makes the points, which also names the weights by their hashes."""
    package = Path(__file__).parents[2]
    patterns = ("tracking/**/*.py", "recordings/images/*.py", "recordings/bags/*.py")
    sources = sorted(file for pattern in patterns for file in package.glob(pattern))
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()


def _replay(entry: Path) -> Generator[Frame, None, tuple[int, bool]]:
    """Yield an entry's frames, if it is sound. Return their count, and whether they are all."""
    count = 0
    with (
        suppress(OSError, EOFError, KeyError, zipfile.BadZipFile),
        zipfile.ZipFile(entry) as archive,
    ):
        if archive.testzip() is None:
            with suppress(OSError):
                os.utime(entry)
            with archive.open(_MEMBER) as file:
                while line := file.readline():
                    yield _read_frame(line, file)
                    count += 1
            return count, archive.comment == _COMPLETE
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


class _Draft:
    """An entry being written. If the disk fails or the entry outgrows the cache, it gives up."""

    def __init__(self, entry: Path, limit_bytes: int) -> None:
        self._entry, self._limit_bytes, self._bytes = entry, limit_bytes, _BLOCK_BYTES
        self._open = ExitStack()
        self._scratch: Path | None = None
        try:
            entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, name = tempfile.mkstemp(".partial", dir=entry.parent)
            self._scratch = Path(name)
            file = self._open.enter_context(os.fdopen(handle, "wb"))
            self._archive = self._open.enter_context(zipfile.ZipFile(file, "w"))
            self._file = self._open.enter_context(
                self._archive.open(_MEMBER, "w", force_zip64=True)
            )
        except OSError as error:
            self._fail(error)

    def add(self, frame: Frame) -> None:
        try:
            if self._scratch:
                self._bytes += self._file.write(_frame_bytes(frame))
        except OSError as error:
            self._fail(error)
        if self._bytes > self._limit_bytes:
            self.discard()

    def commit(self, comment: bytes) -> None:
        try:
            if self._scratch:
                self._archive.comment = comment
                self._open.close()
                self._scratch.replace(self._entry)
                self._scratch = None
                _sweep(self._entry.parent, self._bytes, self._limit_bytes)
        except OSError as error:
            self._fail(error)

    def discard(self) -> None:
        with suppress(OSError):
            self._open.close()
        if self._scratch:
            with suppress(OSError):
                self._scratch.unlink()
            self._scratch = None

    def _fail(self, error: OSError) -> None:
        _warn_once(f"tracked points are not cached in {self._entry.parent}: {error.strerror}")
        self.discard()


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
