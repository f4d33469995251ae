import numpy as np
import pytest
from recording_samples import read, save

from emotion_perception.errors import InputError

VALUES = {"x": "320", "y": "240", "X": "10", "Y": "-20", "Z": "500"}


def openface(folder, rows, axes="xyXYZ"):
    header = ["frame", "face_id", "timestamp", "confidence", "success"]
    header += [f"{axis}_{index}" for axis in axes for index in range(68)]
    points = [VALUES[axis] for axis in axes for _ in range(68)]
    return save(folder / "a.csv", [header, *(row.split() + points for row in rows)], ", ")


@pytest.mark.parametrize("axes", ["xyXYZ", "XYZxy"])
def test_faces_keep_their_ids_and_failed_frames_are_empty(tmp_path, axes):
    frames = read(openface(tmp_path, ["1 0 0 0.75 1", "1 1 0 0.9 1", "2 0 0.04 0.02 0"], axes))
    assert [[face.id for face in frame.people] for frame in frames] == [["0", "1"], []]
    assert frames[1].stamp_ns == 40_000_000
    face = frames[0].people[0]
    assert (face.space, face.confidences[0]) == ("metric", 0.75)
    np.testing.assert_allclose(face.positions[67], (0.01, -0.02, 0.5), rtol=1e-6)


def test_without_3d_columns_the_face_is_in_pixels(tmp_path):
    (face,) = read(openface(tmp_path, ["1 0 0 1 1"], axes="xy"))[0].people
    assert (face.space, face.positions[0].tolist()) == ("image", [320, 240, 0])


def test_a_run_on_a_folder_of_images_needs_a_rate(tmp_path):
    path = openface(tmp_path, ["1 0 0 1 1", "2 0 0 1 1"])
    with pytest.raises(InputError, match="--fps"):
        read(path)
    assert [frame.stamp_ns for frame in read(path, fps=10)] == [0, 10**8]


@pytest.mark.parametrize("name", ["431_columns.csv", "712_columns.csv"])
def test_both_column_sets_give_what_numpy_reads(data, name):
    path = data / "formats/openface" / name
    table = np.genfromtxt(path, delimiter=",", names=True)
    noses = [frame.people[0].positions[30] for frame in read(path) if frame.people]
    if "success" in table.dtype.names:
        table = table[table["success"] == 1]
    expected = np.column_stack([table["X_30"], table["Y_30"], table["Z_30"]]) / 1000
    np.testing.assert_allclose(noses, expected, atol=1e-6)
