import shutil
import subprocess
import sys

from emotion_perception import jit

HEAD = "from .jit import kernel\n"


def test_a_cached_kernel_follows_a_change_to_one_that_it_calls(tmp_path):
    (package := tmp_path / "example").mkdir()
    shutil.copy(jit.__file__, package)
    outer = HEAD + "from .inner import inner\n@kernel\ndef outer(): return inner()"
    (package / "outer.py").write_text(outer)
    code = "from example.outer import outer; print(outer(), len(outer.stats.cache_hits))"

    def value_and_cache_hits(returned):
        (package / "inner.py").write_text(f"{HEAD}@kernel\ndef inner(): return {returned}")
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path).split()

    assert [value_and_cache_hits(n) for n in (1, 1, 2)] == [
        [b"1", b"0"],
        [b"1", b"1"],
        [b"2", b"0"],
    ]
