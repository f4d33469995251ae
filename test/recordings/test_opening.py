import json
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recording_samples import (
    as_kinect_writes,
    described,
    points_table,
    read,
    save,
    standing,
    varied_frames,
)

from emotion_perception.errors import InputError, SettingError
from emotion_perception.points.names import JOINT
from emotion_perception.recordings import ReadOptions, open_recording, write_recording
from emotion_perception.study.manifest import read_manifest

PUBLIC_BODIES = {
    "kinect1-precog/Seq1_9.csv": ("precog", "kinect_v1"),
    "formats/kinect2-headerless/wave.csv": ("kinect_csv", "kinect_v2"),
    "formats/kinect2-kinectron/skeleton.json": ("kinectron", "kinect_v2"),
    "formats/kinect2-qualisys/trial7.tsv": ("qualisys_tsv", "kinect_v2"),
    "formats/bvh-idle/003.bvh": ("bvh", "bvh"),
    "formats/bvh-xsens/windows_nan.bvh": ("bvh", "bvh"),
}


@pytest.mark.parametrize("name", PUBLIC_BODIES)
def test_real_people_are_upright_life_sized_and_not_mirrored(data, name):
    recording = open_recording(data / name)
    people = [frame.people[0] for frame in recording.frames() if frame.people]
    layout = people[0].layout
    assert (recording.format, layout.name) == PUBLIC_BODIES[name]
    points = np.array([person.positions for person in people])[:, layout.sources[:, 0]]

    def span(start, end):
        return points[:, JOINT[end]] - points[:, JOINT[start]]

    up = span("hip_center", "head")
    forward = np.cross(span("shoulder_right", "shoulder_left"), up)
    assert np.median(up[:, 1]) < 0
    if people[0].space == "metric":
        assert 0.5 < np.median(np.linalg.norm(up, axis=1)) < 1
        assert np.median(forward[:, 2]) < 0, "a Kinect's people face it"
    else:
        assert np.median((forward * span("head", "nose")).sum(axis=1)) > 0


def test_each_call_streams_from_the_start(tmp_path):
    recording = open_recording(save(tmp_path / "a.CSV", points_table()))
    first = recording.frames()
    next(first)
    assert len(list(recording.frames())) == 3
    assert described(first) == described(recording.frames())[1:]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.csv", None, "no such file"),
        ("a.bvh", b"", "empty"),
        ("a.xlsx", b"PK", "other formats end in"),
        ("a.csv", "time,é".encode("utf-16"), "UTF-8"),
        ("a.csv", b"a,b\n1,2\n", "HipCenter_x"),
        ("a.mcap", b"text", "not a bag"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)


@pytest.mark.parametrize("options", [{"axes": "x,x,z"}, {"units": "feet"}, {"fps": -1}])
def test_bad_options_are_refused(options):
    with pytest.raises(SettingError):
        ReadOptions(**options)


def test_importing_the_readers_loads_no_heavy_library():
    script = "import sys, emotion_perception.recordings; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numpy" in loaded
    assert not {"numba", "pandas", "rosbags", "scipy"} & set(loaded)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """A small valid file of each format, by name."""
    folder = tmp_path_factory.mktemp("samples")
    for name in ("own.csv", "a.mcap", "a.db3", "a.bag"):
        write_recording(folder / name, varied_frames(count=2))
    np.save(folder / "a.npy", [as_kinect_writes(standing())] * 2)
    save(folder / "points.csv", points_table())
    save(folder / "ticks.csv", [[f"{i}000000", *["0.5", "1", "2", "2"] * 25] for i in (1, 2, 3)])
    header = ["frame", "timestamp", *(f"{axis}_{i}" for axis in "xy" for i in range(68))]
    save(folder / "openface.csv", [header, ["1"] * 138, ["2"] * 138])
    save(folder / "manifest.txt", [["path", "label", "start", "end"], ["a", "sad", "1", "2"]])
    body = {"body_id": 1, "joint_positions": [[1, 2, 3]]}
    azure = {"joint_names": ["NECK"], "frames": [{"timestamp_usec": 5, "bodies": [body]}]}
    (folder / "azure.json").write_text(json.dumps(azure))
    joints = [{"cameraX": 1, "cameraY": 2, "cameraZ": 3}] * 25
    (folder / "kinectron.json").write_text(json.dumps([{"record_timestamp": 1, "joints": joints}]))
    arms = "".join(
        f"JOINT {side}Arm {{ OFFSET {x} 5 0\nJOINT {side}Elbow {{ OFFSET {x} 0 0 }} }}\n"
        for side, x in (("Left", 2), ("Right", -2))
    )
    (folder / "a.bvh").write_text(
        f"HIERARCHY\nROOT Hips {{ OFFSET 0 0 0 CHANNELS 2 Xposition Yrotation\n{arms}}}\n"
        "MOTION\nFrames: 2\nFrame Time: 0.1\n1 2\n3 4\n"
    )
    return {file.name: file.read_bytes() for file in folder.iterdir()}


SPLICES = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.sampled_from([0, 1, 3, 50, 10**6]),
        st.binary(max_size=8)
        | st.sampled_from(b'nan inf 1e999 -1e30 null [] {} " , ; 0 99999999999999999999'.split())
        | st.just(b"\n"),
    ),
    max_size=3,
)


@pytest.mark.parametrize(
    "name",
    [
        *("own.csv", "points.csv", "ticks.csv", "openface.csv", "manifest.txt", "azure.json"),
        *("kinectron.json", "a.bvh", "a.npy", "a.mcap", "a.db3", "a.bag"),
    ],
)
@given(splices=SPLICES)
def test_any_bytes_give_frames_or_an_input_error(tmp_path, samples, name, splices):
    content = samples[name]
    for share, length, new in splices:
        start = int(share * len(content))
        content = content[:start] + new + content[start + length :]
    (tmp_path / name).write_bytes(content)
    with suppress(*[InputError] * bool(splices)):
        if name == "manifest.txt":
            assert read_manifest(tmp_path / name)
        else:
            frames = read(tmp_path / name, fps=30)
            assert frames
            assert all(frame.stamp_ns >= 0 for frame in frames)
