import signal
import subprocess
import sys

import pytest

from emotion_perception.errors import InputError
from emotion_perception.outputs import whole_file


def write(path, text, overwrite=False):
    with whole_file(path, overwrite) as scratch:
        scratch.write_text(text)


def test_a_file_appears_only_once_it_is_whole(tmp_path):
    with whole_file(tmp_path / "new" / "a.csv") as scratch:
        scratch.write_text("whole")
        assert not (tmp_path / "new" / "a.csv").exists()
    assert [file.read_text() for file in (tmp_path / "new").iterdir()] == ["whole"]


def test_a_file_is_replaced_only_when_asked(tmp_path):
    write(tmp_path / "a", "old")
    with pytest.raises(InputError, match="--overwrite"):
        write(tmp_path / "a", "new")
    assert (tmp_path / "a").read_text() == "old"
    write(tmp_path / "a", "new", overwrite=True)
    assert (tmp_path / "a").read_text() == "new"


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(InputError, match="exists"), whole_file(tmp_path / "a"):
        (tmp_path / "a").write_text("theirs")
    assert (tmp_path / "a").read_text() == "theirs"


@pytest.mark.parametrize("name", ["thesis.tex", "another_recording.mcap"])
def test_a_folder_that_is_no_bag_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("years of work")
    with pytest.raises(InputError, match="other things"):
        write(tmp_path, "new", overwrite=True)
    assert (tmp_path / name).exists()


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot write .*a\.csv"):
        write(tmp_path / "file" / "a.csv", "text")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_old_file_and_nothing_else(tmp_path, number):
    write(tmp_path / "a", "old")
    script = f"""
import signal
from emotion_perception.outputs import whole_file
signal.signal(signal.SIGINT, signal.default_int_handler)
with whole_file({str(tmp_path / "a")!r}, overwrite=True) as scratch:
    scratch.write_text("half")
    print("writing", flush=True)
    signal.raise_signal({int(number)})
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "writing\n"
    assert result.returncode != 0
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
