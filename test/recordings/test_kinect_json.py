import json

import numpy as np
import pytest
from recording_samples import read

from emotion_perception.errors import InputError
from emotion_perception.points.layouts import AZURE_KINECT
from emotion_perception.recordings import open_recording


def read_json(folder, document):
    (folder / "a.json").write_text(json.dumps(document))
    return read(folder / "a.json")


def azure(names, count):
    positions = [[index, -200, 2000] for index in range(count)]
    bodies = [{"body_id": number, "joint_positions": positions} for number in (1, 4.0)]
    frames = [{"timestamp_usec": 200, "bodies": []}, {"timestamp_usec": 33_533, "bodies": bodies}]
    return {"joint_names": names, "frames": frames}


def test_azures_millimetres_become_metres(tmp_path):
    nobody, two = read_json(tmp_path, azure(AZURE_KINECT.points, 32))
    assert (nobody.stamp_ns, nobody.people, two.stamp_ns) == (200_000, (), 33_533_000)
    assert [body.id for body in two.people] == ["1", "4"]
    np.testing.assert_allclose(two.people[0].positions[31], (0.031, -0.2, 2), rtol=1e-6)


def test_an_older_sdks_joints_are_placed_by_name(tmp_path):
    body = read_json(tmp_path, azure(["PELVIS", "SPINE_NAVAL", "HEAD"], 3))[1].people[0]
    assert np.flatnonzero(np.isfinite(body.positions[:, 0])).tolist() == [0, 1, 26]


def test_kinectrons_bodies_of_one_moment_share_a_frame(tmp_path):
    joints = [{"cameraX": 1, "cameraY": 2, "cameraZ": 3}] * 25
    entries = [
        {"trackingId": person_id, "record_timestamp": time, "joints": joints}
        for person_id, time in [("a", 11), ("b", 12), ("a", 44), ("a", 45)]
    ]
    frames = read_json(tmp_path, entries)
    assert [len(frame.people) for frame in frames] == [2, 1, 1]
    assert frames[0].people[0].positions[0].tolist() == [-1, -2, 3]


@pytest.mark.parametrize(
    ("document", "cause"),
    [({"frames": []}, "'joint_names' is missing"), (azure(AZURE_KINECT.points, 5), "32 joints")],
)
def test_other_json_names_what_is_wrong(tmp_path, document, cause):
    with pytest.raises(InputError, match=cause):
        read_json(tmp_path, document)


def test_deep_nesting_is_refused_before_it_costs_memory(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 100_000 + "]" * 100_000)
    with pytest.raises(InputError, match="nested deeper than the limit"):
        list(open_recording(tmp_path / "deep.json").frames())
