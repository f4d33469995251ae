"""`emotion-perception record` as colcon installs it, on a real graph."""

import dataclasses
import itertools
import json
import os
import pty
import select
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import acting
import pytest
from nodes.graph import build

from emotion_perception.points.layouts import FACE_68
from emotion_perception.recordings import open_recording, write_recording
from emotion_perception.study.dataset import load_dataset
from emotion_perception.study.manifest import read_manifest

QUICK = "--person p1 --labels joy,wave --seconds 1 --countdown 0.2"


@pytest.fixture
def record(graph, tmp_path):
    """Start the command. `graph.log("record")` is its standard error."""
    from ament_index_python.packages import get_package_prefix

    command = Path(get_package_prefix("emotion_perception"), "bin", "emotion-perception")
    started = []

    def record(more, stderr=None):
        with (tmp_path / "record.txt").open("w") as log:
            process = graph.processes["record"] = subprocess.Popen(
                [sys.executable, command, "record", tmp_path / "study", *f"{QUICK} {more}".split()],
                stdout=subprocess.PIPE,
                stderr=stderr or log,
            )
        started.append(process)
        return process

    yield record
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def performance(tmp_path_factory):
    """Two people's bodies and faces, for longer than any test."""
    streams = [
        acting.acted(modality, "happy", 120, person_id=person_id, layout=layout)
        for person_id in ("=1+1", "../<b>")
        for modality, layout in (("body", None), ("face", FACE_68))
    ]
    path = tmp_path_factory.mktemp("actors") / "actors.mcap"
    write_recording(path, acting.merged(*streams))
    return path


@pytest.fixture
def actors(graph, performance):
    graph.start("replay", input=performance, wait_s=0.5, rate=2)


def test_a_best_effort_driver_without_stamps_is_recorded(graph, record, tmp_path):
    publisher = graph.publisher("/robot1/bodies", reliable=False, heard=False)
    frames = itertools.cycle(acting.acted("body", "happy"))
    process = record("--takes 1 --namespace robot1")

    def drive():
        publisher.publish(build.frame(dataclasses.replace(next(frames), stamp_ns=0)))
        graph.spin(0.02)
        return process.poll() is not None

    graph.wait(drive)

    assert process.returncode == 0
    assert json.load(process.stdout)["takes"] == {"joy": 1, "wave": 1}
    takes = load_dataset(tmp_path / "study/manifest.csv").takes
    assert [(take.row.label, *take.clips) for take in takes] == [
        ("happy", "body"),
        ("wave", "body"),
    ]
    assert graph.log("record").count("zero or stuck") == 1


@pytest.mark.parametrize("step_s", [60, -60])
def test_takes_keep_their_faces_after_the_face_hosts_clock_steps(graph, record, tmp_path, step_s):
    body, face = acting.acted("body", "happy")[0], acting.acted("face", "happy", layout=FACE_68)[0]
    bodies, faces = (graph.publisher(topic, heard=False) for topic in ("bodies", "faces"))
    process, stamps_ns = record("--takes 3"), itertools.count(10**12, 50_000_000)

    def drive():
        stamp_ns, step_ns = next(stamps_ns), step_s * 10**9 * ("Kept" in graph.log("record"))
        bodies.publish(build.frame(dataclasses.replace(body, stamp_ns=stamp_ns)))
        faces.publish(build.frame(dataclasses.replace(face, stamp_ns=stamp_ns + step_ns)))
        graph.spin(0.05)
        return process.poll() is not None

    graph.wait(drive)

    last = read_manifest(tmp_path / "study/manifest.csv")[-1]
    counts = Counter(frame.modality for frame in open_recording(last.path).frames())
    assert counts["face"] == pytest.approx(counts["body"], abs=5)


def test_silence_is_named_with_the_topic_that_was_probably_meant(graph, record, tmp_path):
    graph.publisher("/robot1/bodies", heard=False)
    process = record("")

    graph.wait(lambda: "That type is published on /robot1/bodies" in graph.log("record"))
    graph.wait(lambda: "warning: nothing is published" in graph.log("record"))
    process.send_signal(signal.SIGINT)

    assert graph.wait_for_exit("record") == 130
    assert not (tmp_path / "study").exists()


@pytest.mark.usefixtures("actors")
def test_every_finished_take_outlives_ctrl_c_sigterm_and_a_kill(graph, record, tmp_path):
    earlier = {}
    for number, status in ((signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)):
        process = record("--takes 99")
        graph.wait(lambda: "NOW: wave" in graph.log("record"))
        process.send_signal(number)

        assert graph.wait_for_exit("record") == status
        rows = read_manifest(tmp_path / "study/manifest.csv")
        bags = {row.path: row.path.read_bytes() for row in rows}
        assert len(bags) >= len(earlier) + graph.log("record").count("Kept") > len(earlier)
        assert earlier.items() <= bags.items()
        assert "Traceback" not in graph.log("record")
        earlier = bags
    assert {row.person_id for row in rows} == {"=1+1"}
    assert {m for row in rows for m in open_recording(row.path).modalities} == {"body", "face"}


@pytest.mark.usefixtures("actors")
def test_faces_are_not_lost_while_the_recorder_catches_up(graph, record, tmp_path):
    process = record("--takes 3")
    graph.wait(lambda: "Kept" in graph.log("record"))

    process.send_signal(signal.SIGSTOP)
    graph.spin(2)
    process.send_signal(signal.SIGCONT)

    assert graph.wait_for_exit("record") == 0
    # The first take may begin before ROS has connected the second topic.
    for row in read_manifest(tmp_path / "study/manifest.csv")[2:]:
        assert open_recording(row.path).modalities == ("body", "face")


@pytest.mark.usefixtures("actors")
def test_a_terminal_gets_a_coloured_banner_and_a_bell(graph, record):
    ours, theirs = pty.openpty()
    record("--takes 1 --wait 30", theirs)
    os.close(theirs)
    screen = b""
    with os.fdopen(ours, "rb", 0) as terminal, suppress(OSError):  # It ends with EIO.
        while graph.wait(lambda: select.select([terminal], [], [], 0)[0]):
            screen += terminal.read(4096)

    assert graph.wait_for_exit("record") == 0
    assert b"Get ready: joy  1" in screen
    assert b"NOW: wave  1" in screen
    assert screen.count(b"\a") == 4
    assert screen.count(b"\x1b[?7l") == screen.count(b"\x1b[5A\x1b[J") > 0


def test_a_bad_namespace_gets_one_message(graph, record):
    record("--namespace ../x")

    assert graph.wait_for_exit("record") == 1
    (line,) = graph.log("record").splitlines()
    assert "namespace" in line
