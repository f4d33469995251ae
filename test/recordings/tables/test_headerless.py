import numpy as np
import pytest
from recording_samples import as_kinect_writes, read, save, standing

from emotion_perception.errors import InputError


def with_states(folder, times, states=("2",) * 25, delimiter=","):
    joints = [cell for state in states for cell in ("0.5", "0.25", "2", state)]
    return save(folder / "a.csv", [[time, *joints, ""] for time in times], delimiter)


def utkinect(folder, rows):
    """Each row: a frame's number, and its joints."""
    lines = [[str(n), *map(str, as_kinect_writes(body).ravel()), ""] for n, body in rows]
    return save(folder / "joints.txt", lines, "  ")


def test_untracked_joints_are_missing_and_inferred_ones_doubtful(tmp_path):
    times = ["89810293609", "89810626942"]
    frame, _ = read(with_states(tmp_path, times, ["0", "1", *["2"] * 23]))
    (body,) = frame.people
    assert frame.stamp_ns == 8_981_029_360_900
    assert body.confidences[:3].tolist() == [0, 0.25, 1]
    assert np.isnan(body.positions[0]).all()
    assert body.positions[1].tolist() == [-0.5, -0.25, 2]


def test_a_first_row_with_a_blank_cell_is_not_taken_for_a_title(tmp_path):
    path = with_states(tmp_path, ["1000000", "2000000"], ["2.0"] * 25)
    path.write_text(path.read_text().replace("0.5", "", 1))
    assert len(read(path)) == 2


def test_msrc_12_counts_microseconds_and_marks_tracked_joints_with_1(tmp_path):
    first, second = read(with_states(tmp_path, ["642926216", "642959162"], ["1.000000"] * 20, " "))
    assert second.stamp_ns - first.stamp_ns == 32_946_000
    assert first.people[0].confidences.tolist() == [1] * 20


def test_utkinect_counts_each_frame_twice_and_repeats_some(tmp_path):
    body, passer_by = standing(), standing() + np.float32([1, 0, 0])
    rows = [(0, body), (0, body + 0.01), (2, passer_by), (2, body), (6, body)]
    frames = read(utkinect(tmp_path, rows))
    assert [frame.stamp_ns for frame in frames] == [0, 33_333_333, 100_000_000]
    assert [[p.id[-1] for p in frame.people] for frame in frames] == [["1"], ["2", "1"], ["1"]]
    np.testing.assert_allclose(frames[2].people[0].positions, body)


def test_as_many_joints_in_another_order_are_refused(tmp_path):
    shuffled = np.random.default_rng(0).permutation(standing())
    with pytest.raises(InputError, match="no human shape"):
        read(utkinect(tmp_path, [(1, shuffled), (2, shuffled)]))
