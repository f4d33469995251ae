import json

import numpy as np
import pytest
from recording_samples import in_image, read

from emotion_perception.errors import InputError
from emotion_perception.points.layouts import BODY_25, COCO_17, COCO_18


def keypoints(points, aside=0):
    return np.column_stack([points + np.array([aside, 0]), np.full(len(points), 0.5)])


def openpose(folder, frames, name="take"):
    for number, bodies in frames.items():
        people = [{"person_id": [-1], "pose_keypoints_2d": b.ravel().tolist()} for b in bodies]
        text = json.dumps({"version": 1.3, "people": people})
        (folder / f"{name}_{number:012d}_keypoints.json").write_text(text)
    return folder


@pytest.mark.parametrize("layout", [BODY_25, COCO_18])
def test_people_keep_their_ids_when_openpose_lists_them_in_another_order(tmp_path, layout):
    left, right = (keypoints(in_image(layout), aside) for aside in (0, 400))
    right[4] = np.nan  # As Python writes a missing point.
    frames = read(openpose(tmp_path, {0: [left, right], 1: [], 3: [right, left]}), fps=10)
    assert [frame.stamp_ns for frame in frames] == [0, 10**8, 3 * 10**8]
    assert [[p.id[-1] for p in frame.people] for frame in frames] == [["1", "2"], [], ["2", "1"]]
    assert frames[0].people[0].layout is layout
    np.testing.assert_allclose(frames[0].people[0].positions[:, :2], left[:, :2], atol=1e-3)


def test_25_points_that_start_like_cocos_are_not_taken_for_body_25(tmp_path):
    body = keypoints(np.pad(in_image(COCO_17), ((0, 8), (0, 0)), "edge"))
    assert read(openpose(tmp_path, {0: [body]}), fps=10)[0].people[0].layout is COCO_17


def test_a_damaged_file_costs_its_frame_and_two_videos_are_not_mixed(tmp_path, caplog):
    openpose(tmp_path, {n: [keypoints(in_image(BODY_25))] for n in range(3)})
    min(tmp_path.iterdir()).write_text('{"people": [')
    assert len(read(tmp_path, fps=10)) == 2
    assert "left out 1 files" in caplog.text
    with pytest.raises(InputError, match="one video"):
        read(openpose(tmp_path, {0: []}, "other"), fps=10)


@pytest.mark.parametrize("wrap", [list, lambda frames: {"meta_info": {}, "instance_info": frames}])
def test_mmposes_file_gives_its_tracks(tmp_path, wrap):
    person = {"keypoints": in_image(COCO_17).tolist(), "keypoint_scores": [1.02] * 17}
    frames = [{"frame_id": n, "instances": [person | {"track_id": 4}]} for n in (0, 2)]
    (tmp_path / "a.json").write_text(json.dumps(wrap(frames)))
    _, last = read(tmp_path / "a.json", fps=10)
    assert (last.stamp_ns, last.people[0].id, last.people[0].layout) == (2 * 10**8, "4", COCO_17)
    with pytest.raises(InputError, match="--fps"):
        read(tmp_path / "a.json")
