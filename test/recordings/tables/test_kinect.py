import numpy as np
import pytest
from recording_samples import as_kinect_writes, read, save, standing

from emotion_perception.errors import InputError
from emotion_perception.points.layouts import KINECT_V1


def headerless(folder, times, states=("2",) * 25):
    joints = [cell for state in states for cell in ("0.5", "0.25", "2", state)]
    return save(folder / "a.csv", [[time, *joints, ""] for time in times])


def test_precog_runs_at_30_fps_unless_told_otherwise(tmp_path):
    row = [" ".join(map(str, point)) for point in as_kinect_writes(standing())]
    path = save(tmp_path / "a.csv", [KINECT_V1.points, [*row, "0"], [*row, "3"]], ";")
    np.testing.assert_array_equal(read(path)[1].people[0].positions, standing())
    assert (read(path)[1].stamp_ns, read(path, fps=10)[1].stamp_ns) == (33_333_333, 10**8)


def test_untracked_joints_are_missing_and_inferred_ones_doubtful(tmp_path):
    (frame,) = read(headerless(tmp_path, ["89810293609"], ["0", "1", *["2"] * 23]))
    (body,) = frame.people
    assert frame.stamp_ns == 8_981_029_360_900
    assert body.confidences[:3].tolist() == [0, 0.25, 1]
    assert np.isnan(body.positions[0]).all()
    assert body.positions[1].tolist() == [-0.5, -0.25, 2]


def test_a_first_row_with_a_blank_cell_is_not_taken_for_a_title(tmp_path):
    path = headerless(tmp_path, ["1000000", "2000000"], ["2.0"] * 25)
    path.write_text(path.read_text().replace("0.5", "", 1))
    assert len(read(path)) == 2


def test_a_headerless_clock_in_another_unit_is_refused(tmp_path):
    with pytest.raises(InputError, match="100 ns"):
        read(headerless(tmp_path, ["0", "33", "67"]))


def test_qualisys_repeats_are_dropped_and_its_clock_starts_at_zero(data):
    frames = read(data / "formats/kinect2-qualisys/trial7.tsv")
    assert (frames[0].stamp_ns, frames[0].people) == (0, ())
    steps_ns = np.diff([frame.stamp_ns for frame in frames if frame.people])
    assert np.median(steps_ns) == 30_000_000
