import os

import c3d
import numpy as np
import pytest
from recording_samples import read, save, standing

from emotion_perception.errors import InputError
from emotion_perception.points.names import JOINT

pytestmark = pytest.mark.filterwarnings("ignore:No analog data")

PARTS = ("shoulder", "elbow", "hip", "knee")
JOINTS = [JOINT[f"{part}_{side}"] for side in ("left", "right") for part in PARTS]
PLUG_IN_GAIT = [side + part for side in "LR" for part in ("SHO", "ELB", "ASI", "KNE")]
OPENSIM = [f"{side}.{part}" for side in "LR" for part in ("Acromium", "Elbow", "ASIS", "Knee")]
OPTITRACK = [
    name.format(side)
    for side in "LR"
    for name in ("{}ShoulderTop", "{}ElbowOut", "Waist{}Front", "{}KneeOut")
]
EXPECTED = standing()[JOINTS] * 1000
Y_UP, Z_UP = EXPECTED * [1, -1, -1], EXPECTED[:, [0, 2, 1]] * [1, 1, -1]


def trc(path, labels, markers):
    cells = list(map(str, markers.ravel()))
    rows = [
        ["PathFileType", "4", "(X/Y/Z)", "walk.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"],
        ["50", "50", "2", str(len(labels)), "mm"],
        ["Frame#", "Time", *(cell for label in labels for cell in (label, "", ""))][:-2],
        ["", "", *(f"{axis}{n + 1}" for n in range(len(labels)) for axis in "XYZ")],
        [],
        ["1", "0.00", *cells],
        ["2", "0.02", *cells[:-3]],
    ]
    return save(path / "a.trc", rows, "\t")


def c3d_file(path, labels, markers, count=2):
    writer = c3d.Writer(point_rate=50)
    for frame in range(count):
        points = np.pad(markers, ((0, 0), (0, 2))).astype(np.float32)
        points[-1, 3] = -frame
        writer.add_frames([(points, np.zeros((0, 0)))])
    writer.set_point_labels(labels)
    with (path / "a.c3d").open("wb") as file:
        writer.write(file)
    return path / "a.c3d"


@pytest.mark.parametrize("write", [trc, c3d_file])
@pytest.mark.parametrize(
    ("labels", "markers"), [(OPENSIM, Y_UP), (PLUG_IN_GAIT, Z_UP), (OPTITRACK, Y_UP)]
)
def test_markers_become_an_upright_body_that_is_not_mirrored(tmp_path, write, labels, markers):
    first, second = read(write(tmp_path, labels, markers))
    (body,) = first.people
    assert (second.stamp_ns, body.space) == (20_000_000, "relative")
    np.testing.assert_allclose(body.positions[JOINTS], EXPECTED, atol=0.01)
    np.testing.assert_allclose(body.positions[0], EXPECTED[[2, 6]].mean(axis=0), atol=0.01)
    assert np.isnan(second.people[0].positions[JOINTS[-1]]).all()


def test_optitracks_hip_lies_between_its_front_and_back_markers(tmp_path):
    behind = Y_UP[[2, 6]] - (0, 0, 200)
    path = trc(tmp_path, [*OPTITRACK, "WaistLBack", "WaistRBack"], np.vstack([Y_UP, behind]))
    hips = read(path)[0].people[0].positions[[JOINTS[2], JOINTS[6]]]
    np.testing.assert_allclose(hips, EXPECTED[[2, 6]] + (0, 0, 100), atol=0.01)


def test_a_hidden_marker_in_a_trc_row_does_not_shift_the_others(tmp_path):
    markers = Y_UP.astype(str)
    markers[1] = ""
    found = read(trc(tmp_path, PLUG_IN_GAIT, markers))[0].people[0].positions[JOINTS]
    assert np.isnan(found[1]).all()
    np.testing.assert_allclose(found[2:], EXPECTED[2:], atol=0.01)


@pytest.mark.parametrize("separator", ":_")
def test_each_subject_is_a_person_and_a_prop_is_nobody(tmp_path, separator):
    labels = [f"{name}{separator}{label}" for name in ("Ann", "Bo") for label in PLUG_IN_GAIT]
    path = trc(tmp_path, [*labels, "box:top"], np.vstack([Y_UP, Y_UP + 900, Y_UP[:1]]))
    assert [person.id for person in read(path)[0].people] == ["Ann", "Bo"]


def test_markers_of_legs_alone_are_refused_with_what_is_lacking(tmp_path):
    with pytest.raises(InputError, match=r"no elbow_left.*LASI"):
        read(trc(tmp_path, PLUG_IN_GAIT[2:4], Y_UP[2:4]))


def test_a_c3d_file_that_is_cut_short_or_none_says_so(tmp_path, caplog):
    path = c3d_file(tmp_path, PLUG_IN_GAIT, Z_UP, 100)
    os.truncate(path, path.stat().st_size // 2)
    assert 20 < len(read(path)) < 50
    assert "cut short" in caplog.text
    path.write_text("no markers")
    with pytest.raises(InputError, match="not a C3D"):
        read(path)
