"""Nodes that start, are refused, are stopped and are started again."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import acting
import numpy as np
import pytest
from nodes.graph import TIMEOUT_S, TYPES, Clock, Transition, build, gone

import emotion_perception
from emotion_perception.models.archive import FORMAT_VERSION, write_archive
from emotion_perception.nodes.running.local_graph import node_command
from emotion_perception.recordings import write_emotions, write_recording


def complaints(log):
    return re.findall(r".*(?:Traceback|Error|\[ERROR]).*", log)


def test_a_wrong_topic_is_named_with_the_right_one(graph):
    graph.start("segmenter", "-r", "bodies:=typo")

    assert graph.status("segmenter", "no input")[0] == "no input on /typo"
    graph.wait(lambda: "No input on /typo: it has no publisher" in graph.log("segmenter"))

    graph.publisher("kinect/bodies", heard=False)
    graph.wait(lambda: re.search("No input on /typo.*/kinect/bodies", graph.log("segmenter")))


def test_a_sensor_of_faces_alone_is_no_fault_of_the_segmenter(graph):
    graph.publisher("faces", heard=False)
    graph.start("segmenter")

    assert graph.status("segmenter", "idle")[0] == "idle: there are faces, but no /bodies"

    graph.publisher("kinect/bodies", heard=False)
    assert graph.status("segmenter", "no input")[0] == "no input on /bodies"


def test_without_autostart_a_node_waits_for_its_manager(graph):
    graph.start("classifier", autostart=False, body_model="absent.npz")
    assert graph.state("classifier") == "unconfigured"

    assert not graph.change_state("classifier", number=Transition.TRANSITION_ACTIVATE)
    assert not graph.change_state("classifier", "configure")
    assert graph.set("classifier", body_model="default") is None
    for transition in ("configure", "activate", "shutdown"):
        assert graph.change_state("classifier", transition)

    assert graph.state("classifier") == "finalized"


def test_a_bad_start_is_refused_with_its_cause(graph, models, tmp_path):
    cut = tmp_path / "cut.npz"
    cut.write_bytes(Path(models["body_model"]).read_bytes()[:500])
    write_archive(tmp_path / "new.npz", {"version": FORMAT_VERSION + 1}, {})
    write_emotions(tmp_path / "other.mcap", [], 0)
    cases = [
        ("classifier", {"body_model": cut}, "cut.npz"),
        ("classifier", {"body_model": "absent.npz"}, "absent.npz: No such file"),
        ("classifier", {"body_model": tmp_path / "new.npz"}, "newer than this release"),
        ("classifier", {"body_model": models["face_model"]}, "it is a face model"),
        ("segmenter", {"pause_s": 99.0}, "pause_s"),
        ("replay", {"input": tmp_path / "other.mcap"}, "no bodies, faces or colour images"),
        ("all_in_one", {"source": "kinect_v9"}, "source takes"),
    ]
    for number, (name, parameters, _) in enumerate(cases):
        graph.run(number, node_command(name, parameters))

    for number, (_, _, cause) in enumerate(cases):
        assert graph.wait_for_exit(number) == 2
        (complaint,) = complaints(graph.log(number))
        assert cause in complaint


def test_a_node_outside_its_virtual_environment_says_so(graph):
    code = "import sys; sys.modules['numba'] = None; import runpy; runpy.run_path(sys.argv[1])"

    graph.run("segmenter", [sys.executable, "-c", code, node_command("segmenter", {})[1]])

    assert graph.wait_for_exit("segmenter") == 2
    (complaint,) = complaints(graph.log("segmenter"))
    assert re.search("numba.*Activate the virtual environment", complaint)


def test_a_subscriber_needs_none_of_our_libraries():
    code = "import sys, emotion_perception.msg; print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    ours = {name.split(".")[1] for name in modules if name.startswith("emotion_perception.")}
    assert "msg" in ours
    assert not [name for name in ours if name != "msg" and "typesupport" not in name]


def test_a_missing_parameter_file_is_named(graph):
    graph.start("segmenter", "--params-file", "absent.yaml")

    assert graph.wait_for_exit("segmenter") == 2
    assert "absent.yaml" in graph.log("segmenter")
    assert "Traceback" not in graph.log("segmenter")


def test_a_read_only_install_with_a_cold_cache_compiles_before_it_is_active(graph, tmp_path):
    install, home = tmp_path / "install", tmp_path / "home"
    sources = Path(emotion_perception.__file__).parent
    shutil.copytree(sources, install / sources.name, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in install.rglob(""):
        folder.chmod(0o555)
    prefix = ["env", "-u", "NUMBA_CACHE_DIR", f"XDG_CACHE_HOME={home}"]
    prefix += [f"PYTHONPATH={install}{os.pathsep}{os.environ['PYTHONPATH']}"]
    if os.geteuid() == 0:
        prefix += ["setpriv", "--bounding-set=-dac_override"]  # Or root would write there anyway.
    emotions = graph.listen("emotion")

    graph.start("all_in_one", prefix=prefix, source="demo", rate=0)
    graph.wait(lambda: gone(emotions))

    assert "fused" in {emotion.source for emotion in emotions}
    before, after = graph.log("all_in_one").split("Active", 1)
    assert "data saved to" in before
    assert list(home.rglob("*.bundle"))
    assert "[cache]" not in after
    assert not list(install.rglob("__pycache__"))


@pytest.mark.parametrize(
    ("number", "moment"),
    [(signal.SIGINT, "importing"), (signal.SIGTERM, "loading"), (signal.SIGINT, "playing")],
)
def test_a_signal_ends_the_process_quietly(graph, models, number, moment):
    emotions = graph.listen("emotion")
    process = graph.start("all_in_one", source="demo", rate=0, **models)
    reached = {
        "importing": lambda: "numpy" in Path(f"/proc/{process.pid}/maps").read_text(),
        "loading": lambda: "[cache]" in graph.log("all_in_one"),
        "playing": lambda: emotions,
    }
    graph.wait(reached[moment])

    process.send_signal(number)
    process.send_signal(number)

    assert graph.wait_for_exit("all_in_one") == 0
    assert not complaints(graph.log("all_in_one"))
    if moment == "playing":
        graph.wait(lambda: not emotions[-1].tracked)


def test_simulated_time_stamps_what_has_no_stamp(graph):
    graph.start("segmenter", use_sim_time=True)
    graph.wait_for_active("segmenter")
    segments, clock = graph.listen("segments"), graph.publisher("clock")

    def stamped():
        clock.publish(Clock(clock=build.time(500 * 10**9)))
        graph.send(acting.acted("body", "sad", 0.03, start_s=0), 0.05)
        return segments and segments[-1].header.stamp.sec

    assert 500 - TIMEOUT_S <= graph.wait(stamped) <= 500


def test_replay_waits_for_a_subscriber_and_needs_no_classifier(graph, bag, scene):
    graph.start("replay", input=bag, rate=5, wait_s=1)
    graph.status("replay", "waiting for a subscriber")
    assert "clean up" in graph.set("replay", input="demo")

    heard = []
    for topic in ("bodies", "faces"):  # At once: replay gives the second only wait_s.
        graph.node.create_subscription(TYPES[topic], topic, heard.append, len(scene))

    assert graph.wait_for_exit("replay") == 0
    graph.wait(lambda: len(heard) == len(scene) + 2)
    heard.sort(key=lambda message: message.sequence)
    assert [message.sequence for message in heard] == list(range(1, len(heard) + 1))
    assert [m.header.stamp for m in heard[:-2]] == [build.time(frame.stamp_ns) for frame in scene]
    assert [message.end_of_stream for message in heard[-3:]] == [False, True, True]


def test_verdicts_resume_after_each_node_is_killed_and_restarted(graph, models, tmp_path):
    write_recording(tmp_path / "angry.mcap", acting.acted("body", "angry"))
    nodes = {
        "replay": {"input": tmp_path / "angry.mcap", "rate": 4, "loop": True},
        "segmenter": {},
        "classifier": models,
    }
    emotions = graph.listen("emotion")
    for name, parameters in nodes.items():
        graph.start(name, **parameters)
    graph.wait(lambda: emotions)

    for name, parameters in nodes.items():
        graph.processes[name].kill()
        graph.start(name, **parameters)
        graph.wait(lambda name=name: "Active" in graph.log(name))
        graph.spin(0.2)
        emotions.clear()

        assert graph.wait(lambda: any(emotion.label == "angry" for emotion in emotions))


def test_a_replay_that_is_killed_has_its_people_announced_as_gone(graph, models, tmp_path):
    # The recording cannot end by itself: its last frame comes an hour later.
    frames = acting.acted("body", "angry") + acting.acted("body", "angry", 0.1, start_s=3600)
    write_recording(tmp_path / "angry.mcap", frames)
    emotions = graph.listen("emotion")
    graph.start("all_in_one", **models)
    graph.wait_for_active("segmenter", "classifier")
    replay = graph.start("replay", input=tmp_path / "angry.mcap", rate=4)
    graph.wait(lambda: emotions)
    assert not gone(emotions)

    replay.kill()

    assert graph.wait(lambda: gone(emotions)) == ["a"]


def demo(*arguments):
    command = [sys.executable, "-m", "emotion_perception.nodes.demo", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_the_demo_prints_what_it_hears_and_ends():
    result = demo()

    assert result.returncode == 0
    assert "generated" in result.stderr
    heading, *rows = (line.split() for line in result.stdout.splitlines())
    assert heading[:3] == ["time_s", "person_id", "tracked"]
    assert rows[0][1:3] == ["puppet", "true"]
    assert rows[-1][1:3] == ["puppet", "false"]


def test_the_demo_takes_the_rate_of_a_file_without_times(tmp_path):
    joints = [frame.people[0].positions for frame in acting.acted("body", "angry", fps=10)]
    np.save(tmp_path / "walk.npy", np.nan_to_num(joints) * (-1, -1, 1))

    result = demo(tmp_path / "walk.npy", "--fps=10")

    assert result.returncode == 0
    assert result.stdout.splitlines()[-1].split()[:3] == ["3.90", "0", "false"]


def test_the_demo_names_a_bad_input():
    result = demo("absent.csv")

    assert result.returncode == 2
    assert result.stderr == "error: absent.csv: no such file\n"
