import logging
import os
import signal
import socket
import subprocess
import sys

import pytest
from distributed import LocalCluster

from emotion_perception.cli.main import main
from emotion_perception.errors import EmotionPerceptionError, SettingError
from emotion_perception.study import batch
from emotion_perception.study.batch import Batch


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


def process_ids(where):
    return set(where.map(lambda _: os.getpid(), range(8), "asking"))


def test_short_work_stays_here_and_other_work_leaves(scheduler):
    assert process_ids(Batch()) == {os.getpid()}
    assert os.getpid() not in process_ids(Batch(jobs=2)) | process_ids(Batch(scheduler=scheduler))


def test_a_workers_warnings_reach_the_caller_once(scheduler, caplog):
    def warn(item):
        logging.getLogger("emotion_perception.reader").warning("file %d is cut short", item)

    for where in (Batch(jobs=2), Batch(scheduler=scheduler)):
        caplog.clear()
        list(where.map(warn, range(3), "warning"))
        ours = [record.message for record in caplog.records if record.name == batch.__name__]
        assert ours == [f"file {item} is cut short" for item in range(3)]


def test_a_worker_that_is_killed_is_reported():
    with pytest.raises(EmotionPerceptionError, match="worker process was killed"):
        list(Batch(jobs=2).map(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(2), "dying"))


def test_workers_end_with_their_parent_and_leave_nothing(tmp_path):
    code = f"""
import os, pathlib, time
from emotion_perception.outputs import scratch_folder
from emotion_perception.study.batch import Batch
def work(_):
    with scratch_folder(pathlib.Path({str(tmp_path)!r})):
        os.write(1, b"working\\n")
        time.sleep(100)
list(Batch(jobs=2).map(work, range(2), "working"))
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == [b"working\n"] * 2
        parent.kill()
        parent.communicate(timeout=50)  # The pipe stays open while any worker lives.
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("verb", ["annotate", "segment"])
@pytest.mark.parametrize("inputs", [["gone.csv"], ["gone.csv", "lost.csv"]])
def test_an_old_output_stays_if_every_input_fails(tmp_path, verb, inputs):
    (output := tmp_path / "out.csv").write_text("good results")
    assert main([verb, *inputs, "-o", str(output), "--overwrite"]) == 1
    assert output.read_text() == "good results"


def test_work_that_proves_long_goes_on_in_workers_in_order(monkeypatch):
    monkeypatch.setattr(batch, "_pays", lambda totals_s, _: len(totals_s) == 3)
    results = list(Batch().map(lambda item: (item, os.getpid()), range(8), "counting"))
    assert [(item, pid == os.getpid()) for item, pid in results] == [(i, i < 3) for i in range(8)]


@pytest.mark.parametrize(
    ("totals_s", "left", "pays"),
    [([1.4], 44, False), ([1.4, 1.41, 1.6], 20, False), ([1.4, 1.6], 20, True), ([9], 2, True)],
)
def test_a_slow_start_is_not_taken_for_long_work(totals_s, left, pays):
    assert batch._pays(totals_s, left) == pays


@pytest.mark.parametrize("command", ["annotate", "evaluate"])
def test_cores_and_a_cluster_give_the_same_output_and_report_the_bad_file(
    command, scheduler, body_study, tmp_path, capsys
):
    files = [*sorted(body_study.parent.glob("p*.csv")), tmp_path / "p1-sad-absent.csv"]
    rows = (f"{file},{file.name.split('-')[1]},{file.name[:2]}" for file in files)
    (tmp_path / "rows.csv").write_text("\n".join(["path,label,person", *rows]))
    inputs = (
        files[::-3] if command == "annotate" else [tmp_path / "rows.csv", "--method", "dtw_svm"]
    )
    outputs = []
    for where in (["-j", "1"], ["-j", "2"], ["--scheduler", scheduler]):
        assert main([command, *map(str, inputs), *where]) == 1
        out, errors = capsys.readouterr()
        assert "p1-sad-absent.csv: no such file" in errors
        outputs.append(out)
    assert outputs[0]
    assert outputs == outputs[:1] * 3


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(batch, "_CONNECT_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(SettingError, match=f"cannot reach the Dask scheduler at {address}"):
            process_ids(Batch(scheduler=address))
