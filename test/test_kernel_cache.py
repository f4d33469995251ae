"""Each test runs fresh interpreters on a small package that uses a copy of the cache."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from emotion_perception import kernel_cache

HEAD = "from example.jit import kernel\n"
RUN = "from example.outer import outer; print(outer({}), len(outer.stats.cache_hits), flush=True)"


class Install:
    def __init__(self, root):
        self.package = root / "install" / "example"
        self.cache, self.scratch = root / "cache", root / "tmp"
        self.package.mkdir(parents=True)
        self.scratch.mkdir(exist_ok=True)
        shutil.copy(kernel_cache.__file__, self.package)
        jit = Path(kernel_cache.__file__).with_name("jit.py").read_text()
        self.write("jit", jit.replace("emotion_perception", "example"))
        self.write("table", "STEP = 1")
        self.write("inner", f"{HEAD}from example.table import STEP\n@kernel\ndef f(): return STEP")
        outer = "from example import inner\n@kernel\ndef outer(x): return x + inner.f()"
        self.write("outer", HEAD + outer)

    def write(self, module, text):
        (self.package / f"{module}.py").write_text(text)

    def start(self, code):
        folders = {"XDG_CACHE_HOME": str(self.cache), "TMPDIR": str(self.scratch)}
        return subprocess.Popen(
            [sys.executable, "-B", "-c", code],
            cwd=self.package.parent,
            env=os.environ | folders | {"NUMBA_CACHE_DIR": ""},
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, argument=0, then=""):
        """Return the kernel's value and its number of cache hits, as printed."""
        return self.start(f"{RUN.format(argument)}\n{then}").communicate()[0].strip()

    def bundles(self, module):
        return list(self.cache.rglob(f"{module}-*"))


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_garbage_collection_is_as_it_was_after_compiling(install):
    assert install.run(then="import gc; print(gc.isenabled())").split() == ["1", "0", "True"]


def test_a_kernel_follows_a_constant_two_imports_away_and_old_versions_are_dropped(install):
    assert [install.run(), install.run()] == ["1 0", "1 1"]
    (first,) = install.bundles("outer")
    for age in range(10):
        os.utime(shutil.copy(first, first.with_name(f"outer-{age}.bundle")), (age, age))

    install.write("table", "STEP = 2")

    assert install.run() == "2 0"
    assert len(install.bundles("outer")) == 6
    assert first.exists()


def test_a_damaged_cache_is_compiled_again_and_mended(install):
    install.run()
    (outer,), (inner,) = install.bundles("outer"), install.bundles("inner")
    flipped = bytearray(outer.read_bytes())
    flipped[len(flipped) // 2] ^= 1
    outer.write_bytes(flipped)
    inner.write_bytes(b"")

    assert [install.run(), install.run()] == ["1 0", "1 1"]


def test_a_cache_that_cannot_be_written_is_done_without(install):
    install.cache.write_text("a file, where a folder should be")

    assert install.run() == "1 0"
    assert not list(install.package.rglob("*.nbi"))


def test_processes_that_compile_different_types_together_leave_a_sound_cache(install):
    together = [install.start(RUN.format(argument)) for argument in (1, 0.5)]

    assert [process.communicate()[0].split()[0] for process in together] == ["2", "1.5"]
    assert install.run(1, then="print(outer(0.5))").split()[::2] == ["2", "1.5"]
    assert install.run(1, then="outer(0.5); print(len(outer.stats.cache_hits))").endswith("2")


def test_a_killed_process_has_saved_its_work_and_its_scratch_folder_is_removed(install):
    install.run(then=f"import os; os.kill(os.getpid(), {signal.SIGKILL:d})")
    assert len(list(install.scratch.iterdir())) == 1

    assert install.run() == "1 1"
    assert not list(install.scratch.iterdir())


def test_the_users_own_numba_code_is_cached_where_it_always_was(install):
    own = install.package.parent / "own.py"
    own.write_text("import numba\n@numba.njit(cache=True)\ndef own(): return 7")

    assert install.run(then="from own import own; print(own())").endswith("7")
    assert list(own.parent.glob("__pycache__/own.*.nbi"))
    assert not install.bundles("own")
