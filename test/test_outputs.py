import os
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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_old_file_and_nothing_else(tmp_path, number):
    write(tmp_path / "a", "old")
    script = f"""
import signal
from emotion_perception.outputs import whole_file
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
with whole_file({str(tmp_path / "a")!r}, overwrite=True) as scratch:
    scratch.write_text("half")
    print("writing", flush=True)
    signal.raise_signal({int(number)})
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "writing\n"
    assert result.returncode != 0
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_next_run_removes_what_a_killed_one_left_but_not_what_a_live_one_writes(tmp_path):
    script = f"""
import signal
from emotion_perception.outputs import whole_file
with whole_file({str(tmp_path / "a")!r}) as scratch:
    scratch.write_text("a face's points")
    signal.raise_signal(signal.SIGKILL)
"""
    subprocess.run([sys.executable, "-c", script])
    assert len(list(tmp_path.iterdir())) == 1

    with whole_file(tmp_path / "b") as scratch:
        scratch.write_text("b")
        write(tmp_path / "c", "c")

    assert sorted(file.read_text() for file in tmp_path.iterdir()) == ["b", "c"]


def test_a_bag_that_a_killed_run_had_moved_aside_comes_back(tmp_path):
    for folder in ("new/bag", "old/bag"):
        (tmp_path / ".partial-x" / folder).mkdir(parents=True)
        (tmp_path / ".partial-x" / folder / "metadata.yaml").write_text(folder)
    write(tmp_path / "a", "text")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "bag"]
    assert (tmp_path / "bag/metadata.yaml").read_text() == "old/bag"


def test_a_replaced_file_or_bag_keeps_its_permissions(tmp_path):
    def write_both():
        write(tmp_path / "a", "text", overwrite=True)
        with whole_file(tmp_path / "bag", overwrite=True) as scratch:
            scratch.mkdir()
            (scratch / "metadata.yaml").touch()

    modes = {"a": 0o600, "bag": 0o750, "bag/metadata.yaml": 0o640}
    write_both()
    for name, mode in modes.items():
        (tmp_path / name).chmod(mode)
    write_both()
    assert {name: (tmp_path / name).stat().st_mode & 0o777 for name in modes} == modes


def test_the_data_reaches_the_disk_before_its_name_and_the_name_before_returning(
    tmp_path, monkeypatch
):
    path, synced = tmp_path / "new" / "a", []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.exists())))
    write(path, "text")
    inodes = [each.stat().st_ino for each in (path, path.parent, tmp_path)]
    assert synced == list(zip(inodes, (False, True, True), strict=True))


def test_a_name_that_is_too_long_is_refused(tmp_path):
    with pytest.raises(InputError, match="too long"):
        write(tmp_path / ("x" * 300), "text")
