"""Output files that are whole or absent, and that replace nothing unasked."""

from __future__ import annotations

import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from emotion_perception.errors import InputError

_BAG_SUFFIXES = (".mcap", ".db3", ".db3-shm", ".db3-wal", ".zstd")


def check_writable(path: str | Path, overwrite: bool = False) -> None:
    """Refuse a path that `whole_file` would refuse, so that no long job is wasted."""
    path = Path(path)
    if path.is_dir() and not _is_bag_or_empty(path):
        raise InputError(f"{path} is a folder that holds other things than a bag")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is not a regular file")
    if path.exists() and not overwrite:
        raise InputError(
            f"{path} exists: choose another name, or pass --overwrite (overwrite=True)"
        )


@contextmanager
def whole_file(path: str | Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path of the same name, which becomes `path` if the block succeeds.

    The block makes a file or a bag's folder there, and may use the folder around it.
    """
    target = Path(path).resolve()
    try:
        check_writable(path, overwrite)
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            _unwinding_on_sigterm(),
            tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder,
        ):
            scratch = Path(folder, "new", target.name)
            scratch.parent.mkdir()
            yield scratch
            check_writable(path, overwrite)
            _move(scratch, target, aside=Path(folder, "old"))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _is_bag_or_empty(folder: Path) -> bool:
    return all(
        file.is_file() and (file.name == "metadata.yaml" or file.suffix in _BAG_SUFFIXES)
        for file in folder.iterdir()
    ) and ((folder / "metadata.yaml").exists() or not any(folder.iterdir()))


def _move(scratch: Path, target: Path, aside: Path) -> None:
    try:
        # One rename replaces a file, but not a folder.
        if target.exists() and (target.is_dir() or scratch.is_dir()):
            target.rename(aside)
        scratch.replace(target)
    finally:
        if aside.exists() and not target.exists():
            aside.rename(target)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """SIGTERM would end the process at once, and leave the scratch folder behind."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _exit)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _exit(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)
