"""Output files that are whole or absent, and that replace nothing unasked."""

from __future__ import annotations

import fcntl
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from emotion_perception.errors import InputError

_BAG_SUFFIXES = (".mcap", ".db3", ".db3-shm", ".db3-wal", ".zstd")
_PREFIX = ".partial-"


def check_writable(path: str | Path, overwrite: bool = False) -> None:
    """Refuse a path that `whole_file` would refuse, so that no long job is wasted."""
    path = Path(path)
    with _naming_output(path):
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
    The result is on the disk when this returns, and has the permissions of what it replaced.
    """
    check_writable(path, overwrite)
    target = Path(path).resolve()
    with _naming_output(path):
        changed = [folder for folder in target.parents if not folder.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        with exiting_on_signals(), scratch_folder(target.parent) as folder:
            scratch = folder / target.name
            yield scratch
            check_writable(path, overwrite)
            for new in (*scratch.glob("*"), scratch):
                _sync(new)
                _inherit(new, target.parent / new.relative_to(folder))
            # One rename replaces a file, but not a folder.
            if target.exists() and (target.is_dir() or scratch.is_dir()):
                folder.with_name("old").mkdir()
                target.rename(folder.with_name("old") / target.name)
            scratch.replace(target)
        for entry in (target, *changed):
            with suppress(OSError):  # Not every file system can sync a folder.
                _sync(entry.parent)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden, private folder in `parent`, after `remove_leftovers`."""
    remove_leftovers(parent)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    with ExitStack() as stack:
        with suppress(OSError):  # Where nobody can lock it, nobody takes it for a leftover.
            stack.enter_context(locked(folder))
        stack.callback(_remove, folder)
        (folder / "new").mkdir()
        yield folder / "new"


def remove_leftovers(parent: Path) -> None:
    """Remove the scratch folders that this user's killed processes left in `parent`."""
    for marker in parent.glob(f"{_PREFIX}*/new"):
        with suppress(OSError), locked(marker.parent, wait=False):
            if not marker.parent.is_symlink() and marker.stat().st_uid == os.getuid():
                _remove(marker.parent)


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a folder's lock, which also ends with the process."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `SystemExit`, so that clean-up runs. Other handlers stay."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, _exit))
        yield


def _exit(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)


@contextmanager
def _naming_output(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _is_bag_or_empty(folder: Path) -> bool:
    return all(
        file.is_file() and (file.name == "metadata.yaml" or file.suffix in _BAG_SUFFIXES)
        for file in folder.iterdir()
    ) and ((folder / "metadata.yaml").exists() or not any(folder.iterdir()))


def _remove(folder: Path) -> None:
    """Remove a scratch folder. An old output that was moved aside but not replaced goes back."""
    for old in folder.glob("old/*"):
        if not (folder.parent / old.name).exists():
            old.rename(folder.parent / old.name)
    shutil.rmtree(folder, ignore_errors=True)


def _inherit(new: Path, old: Path) -> None:
    if old.exists() and old.is_dir() == new.is_dir():
        with suppress(PermissionError):
            os.chown(new, -1, old.stat().st_gid)
        with suppress(PermissionError):  # FAT has no modes.
            shutil.copymode(old, new)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
