import numpy as np
from recording_samples import as_kinect_writes, read, save, standing

from emotion_perception.points.layouts import KINECT_V1


def test_precog_runs_at_30_fps_unless_told_otherwise(tmp_path):
    row = [" ".join(map(str, point)) for point in as_kinect_writes(standing())]
    path = save(tmp_path / "a.csv", [KINECT_V1.points, [*row, "0"], [*row, "3"]], ";")
    np.testing.assert_array_equal(read(path)[1].people[0].positions, standing())
    assert (read(path)[1].stamp_ns, read(path, fps=10)[1].stamp_ns) == (33_333_333, 10**8)


def test_qualisys_repeats_are_dropped_and_its_clock_starts_at_zero(data):
    frames = read(data / "formats/kinect2-qualisys/trial7.tsv")
    assert (frames[0].stamp_ns, frames[0].people) == (0, ())
    steps_ns = np.diff([frame.stamp_ns for frame in frames if frame.people])
    assert np.median(steps_ns) == 30_000_000
