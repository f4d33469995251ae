"""Run the commands of docs/tutorial.md, with a replayed puppet for the camera and the people.

The `ros2` command may be absent, so its lines are carried out with the same nodes and services.
"""

import json
import re
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import acting
import numpy as np
import pytest
from nodes.graph import PATIENT, gone, open_graph

from emotion_perception.cli.main import build_parser, main
from emotion_perception.collecting.script import Script
from emotion_perception.nodes.presets import plan
from emotion_perception.nodes.running.local_graph import stop_node
from emotion_perception.points import puppet
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.layouts import FACE_68
from emotion_perception.recordings import write_recording

PAGE = Path(__file__).parents[1] / "docs/tutorial.md"
FPS = 5
EMPTY_S = 50
"""A recording begins with nobody in view, for less long than `record` waits."""
GESTURES = {
    "curiosity": {"lean_deg": 25, "arms_forward_deg": 60},
    "confusion": {"arms_out_deg": (130, 0), "elbows_deg": (120, 0)},
    "joy": {"arms_out_deg": 140, "nod_deg": -15},
    "boredom": {"nod_deg": 40, "elbows_deg": 130},
    "disgust": {"lean_deg": -20, "arms_forward_deg": 110, "elbows_deg": 50},
}
EXPRESSIONS = dict(zip(GESTURES, ("brow_raise", "frown", "smile", "gape", "pout"), strict=True))
OUR_WORDS = ["curious", "confused", "happy", "bored", "disgusted"]


def perform(path, labels, rest_s, act_s, seed):
    """Write a recording of a puppet of its own vigour, who rests and then acts, for each label."""
    random = np.random.default_rng(seed)
    vigour = random.uniform(0.85, 1.1) * random.uniform(0.95, 1.05, len(labels))

    def pose_at(modality, time_s):
        turn, into_s = divmod(time_s, rest_s + act_s)
        turn = min(int(turn), len(labels) - 1)
        level = vigour[turn] * np.interp((into_s - rest_s) / act_s, (0.1, 0.4, 0.7), (0, 1, 0))
        if modality == "face":
            return puppet.face(**{EXPRESSIONS[labels[turn]]: level}) + np.float32((0, 0.65, 0.1))
        angles = GESTURES[labels[turn]]
        return puppet.body(**{name: level * np.array(angle) for name, angle in angles.items()})

    seconds = len(labels) * (rest_s + act_s) + 2
    empty = [Frame("body", (FPS + index) * NS_PER_S // FPS) for index in range(EMPTY_S * FPS)]
    acts = [
        acting.frames(
            partial(pose_at, modality),
            seconds,
            modality,
            FPS,
            1 + EMPTY_S,
            noise,
            seed,
            layout=layout,
        )
        for modality, noise, layout in (("body", 0.002, None), ("face", 0.0002, FACE_68))
    ]
    write_recording(path, empty + acting.merged(*acts))


class Reader:
    """Does what the page says."""

    def __init__(self, graph, folder, capsys):
        self.graph, self.folder, self.capsys = graph, folder, capsys
        self.printed = {}
        self.heard = []
        self.recordings = 0

    def run(self, line):
        match shlex.split(line.replace("$PWD", str(self.folder))):
            case ["emotion-perception", "record", *arguments]:
                self.record(["record", *arguments])
            case ["emotion-perception", verb, *arguments]:
                assert main([verb, *arguments]) == 0
                self.printed[verb] = json.loads(self.capsys.readouterr().out.splitlines()[-1])
                if verb == "label":
                    self.label_one_otherwise(Path(arguments[0]))
            case ["ros2", "launch", "emotion_perception", "emotion.launch.py", *arguments]:
                self.launch(dict(argument.split(":=") for argument in arguments))
                if any("_model:=" in argument for argument in arguments):
                    self.listen()
            case ["ros2", "param", "set", node, name, value]:
                assert self.graph.set(node, **{name: value}) is None
            case ["ros2", "topic", "echo", topic, "--field", field]:
                self.listen(topic, field)
            case _:
                pytest.fail(f"this test cannot run: {line}")

    def launch(self, arguments):
        for name in self.graph.processes.keys() & {"segmenter", "classifier"}:
            assert stop_node(self.graph.processes[name]) == 0
        nodes = plan(arguments.pop("source"), arguments)
        for name in ("segmenter", "classifier"):
            self.graph.start(name, **nodes[name], **PATIENT)
        if "replay" not in self.graph.processes:
            self.graph.start("replay", autostart=False, loop=True)
        for name in ("segmenter", "classifier"):
            self.graph.wait(lambda name=name: "Active" in self.graph.log(name))

    def load(self, labels, rest_s, act_s):
        """Give the sensor a new person, who starts when it is activated."""
        self.recordings += 1
        path = self.folder / f"sensor{self.recordings}.mcap"
        perform(path, labels, rest_s, act_s, seed=self.recordings)
        assert self.graph.set("replay", input=str(path)) is None
        assert self.graph.change_state("replay", "configure")

    def play(self, *, listening, done):
        """The puppet ignores prompts, so it holds back until its first frames are sure to count."""
        assert self.graph.set("replay", rate=1) is None
        assert self.graph.change_state("replay", "activate")
        self.graph.wait(listening)
        assert self.graph.set("replay", rate=30) is None
        self.graph.wait(done)
        assert self.graph.change_state("replay", "deactivate")
        assert self.graph.change_state("replay", "cleanup")

    def record(self, arguments):
        given = vars(build_parser().parse_args(arguments))
        script = Script().updated({name: given[name] for name in vars(Script())})
        with (self.folder / "record.txt").open("w") as log:
            command = [sys.executable, "-m", "emotion_perception.cli", *arguments]
            self.graph.processes["record"] = process = subprocess.Popen(command, stderr=log)
        try:
            # Each countdown starts with the frame after a take.
            self.load(script.labels * script.takes, script.countdown + 1 / FPS, script.seconds)
            self.play(
                listening=lambda: "nobody is tracked" in self.graph.log("record"),
                done=lambda: process.poll() is not None,
            )
            assert process.returncode == 0, self.graph.log("record")
        finally:
            process.kill()
            process.wait()

    def label_one_otherwise(self, manifest):
        """Save what a colleague would. The page itself is tested in a browser, in test/pages."""
        saved = manifest.read_text().replace(",boredom,", ",disgust,", 1)
        manifest.with_name("manifest-labelled.csv").write_text(saved)

    def listen(self, topic="/emotion", field="label"):
        """Have a stranger act each label, and note which ones are said."""
        self.load(list(GESTURES), 3, 4)
        emotions = self.graph.listen(topic)
        self.play(
            listening=lambda: self.graph.status("classifier", "nobody in view"),
            done=lambda: gone(emotions),
        )
        self.heard.append({getattr(emotion, field) for emotion in emotions} - {"unknown"})


def test_the_tutorial_ends_with_the_lab_s_own_labels_on_the_topic(tmp_path, monkeypatch, capsys):
    blocks = re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # Workers would only compete with the nodes.

    with open_graph(tmp_path) as graph:
        reader = Reader(graph, tmp_path, capsys)
        for line in "".join(blocks).splitlines():
            reader.run(line)

    assert reader.heard == [set(OUR_WORDS)] * 3
    assert (reader.printed["merge"]["rows"], reader.printed["merge"]["kept"]) == (45, 44)
    for verb in ("train", "evaluate"):
        assert reader.printed[verb]["split"] == "person"
        assert reader.printed[verb]["balanced_accuracy"] > 0.9
    assert {page.stem for page in tmp_path.glob("*.html")} == {"label", "accuracy", "timeline"}
