"""Keep compiled kernels from one run to the next.

numba's own cache is not safe enough. It watches only a kernel's own file, though the kernels that
it calls are compiled in. It fails on a damaged file. And two processes that compile together can
store different code under one name.

So each process gives numba a private scratch folder. It is filled from one checksummed bundle per
module, whose name is a hash of all the sources that the module imports. After numba has compiled
something, the bundle is replaced whole.
"""

from __future__ import annotations

import ast
import atexit
import fcntl
import gc
import hashlib
import os
import pickle
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event

_CONFIG: Any = numba.config
_PACKAGE = Path(__file__).parent
_SCRATCH_PREFIX = "emotion_perception-kernels-"
_SCRATCH_BYTES = 32 << 20
"""Several times what all kernels take. numba fails if it runs out of room."""
_VERSIONS_KEPT = 6
"""Of each module's bundle, so that a few installs can share the cache."""


def kernel_folder() -> Path:
    """Where the bundles are kept. Raises RuntimeError for a user without a home."""
    base = _CONFIG.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base, "emotion_perception", "kernels")


class Bundle:
    """The compiled kernels of one module: in the user's cache, and unpacked in `folder`."""

    def __init__(self, source: Path, folder: Path) -> None:
        self._folder = folder
        self._module = ".".join(source.relative_to(_PACKAGE).with_suffix("").parts)
        versions = f"{sys.version} {numba.__version__} {np.__version__}".encode()
        sources = b"".join(_read(file)[0] for file in sorted(_with_imports(source)))
        self._key = hashlib.sha256(versions + sources).digest()

    def unpack(self) -> None:
        """Fill the folder, unless the bundle is missing or damaged."""
        with suppress(OSError, RuntimeError):
            stored = self._path().read_bytes()
            if stored[:32] == self._checksum(stored[32:]):
                for name, content in pickle.loads(stored[32:]).items():
                    (self._folder / name).write_bytes(content)
                self._path().touch()

    def save(self) -> None:
        """Store the folder if that is possible, and drop the least recently used versions."""
        with suppress(OSError, RuntimeError):
            path = self._path()
            data = pickle.dumps({f.name: f.read_bytes() for f in self._folder.glob("*.nb[ic]")})
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}")
            partial.write_bytes(self._checksum(data) + data)
            partial.replace(path)
            versions = sorted(path.parent.glob(f"{self._module}-*"), key=os.path.getmtime)
            for old in versions[:-_VERSIONS_KEPT]:
                old.unlink()

    def _checksum(self, data: bytes) -> bytes:
        return hashlib.sha256(self._key + data).digest()

    def _path(self) -> Path:
        return kernel_folder() / f"{self._module}-{self._key.hex()[:16]}.bundle"


class KernelCache(event.Listener):
    """Makes cached kernels, and saves their bundles whenever numba has finished compiling."""

    def __init__(self) -> None:
        self._scratch = _scratch_folder()
        self._bundles: dict[str, Bundle] = {}
        self._unsaved: set[Bundle] = set()
        self._lock_depth, self._forked, self._collecting = 0, False, False
        event.register("numba:compile", self)
        event.register("numba:compiler_lock", self)
        # After a fork the scratch folder is shared, and no longer fit to be saved.
        os.register_at_fork(before=lambda: setattr(self, "_forked", True))

    def njit(self, function: Callable[..., Any], **options: Any) -> Any:
        """`numba.njit`, cached if there is room and the function is one of this package's."""
        source = Path(function.__code__.co_filename)
        if self._scratch and source.is_relative_to(_PACKAGE) and not _CONFIG.DISABLE_JIT:
            # numba reads this setting once for each function, so other code never sees the change.
            private = self._scratch / function.__module__
            usual, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(private)
            try:
                compiled = numba.njit(cache=True, **options)(function)
            finally:
                _CONFIG.CACHE_DIR = usual
            if (folder := Path(compiled.stats.cache_path)).is_relative_to(private):
                if function.__module__ not in self._bundles:
                    self._bundles[function.__module__] = Bundle(source, folder)
                    self._bundles[function.__module__].unpack()
                return compiled
        return numba.njit(**options)(function)

    def on_start(self, started: event.Event) -> None:
        if started.kind == "numba:compiler_lock":
            if not self._lock_depth:
                # Garbage collection would take an eighth of the time to compile.
                self._collecting = gc.isenabled()
                gc.disable()
            self._lock_depth += 1
        elif bundle := self._bundles.get(started.data["dispatcher"].py_func.__module__):
            self._unsaved.add(bundle)

    def on_end(self, ended: event.Event) -> None:
        if ended.kind == "numba:compiler_lock":
            self._lock_depth = max(self._lock_depth - 1, 0)
            if self._collecting and not self._lock_depth:
                gc.enable()
            while self._unsaved and not (self._lock_depth or self._forked):
                self._unsaved.pop().save()


def _scratch_folder() -> Path | None:
    """A folder that is locked while this process lives. Those of killed processes are removed."""
    with suppress(OSError):
        for other in Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*/locked"):
            with suppress(OSError), other.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(other.parent)
        if shutil.disk_usage(tempfile.gettempdir()).free > _SCRATCH_BYTES:
            scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH_PREFIX))
            atexit.register(shutil.rmtree, scratch, ignore_errors=True)
            descriptor, name = tempfile.mkstemp(dir=scratch)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            Path(name).rename(scratch / "locked")
            return scratch
    return None


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """A source file's text, and the files of this package that it imports."""
    text, names = file.read_bytes(), []
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    ours = (name for name in names if name.startswith(f"{_PACKAGE.name}."))
    paths = [_PACKAGE.parent.joinpath(*name.split(".")) for name in ours]
    files = (file for path in paths for file in (path.with_suffix(".py"), path / "__init__.py"))
    return text, [file for file in files if file.is_file()]


def _with_imports(source: Path) -> set[Path]:
    found, waiting = set(), [source]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _read(file)[1]
    return found
