import numpy as np
import pytest
from recording_samples import described, points_table, read, save, standing

from emotion_perception.errors import InputError
from emotion_perception.points.layouts import AZURE_KINECT, FACE_68


def with_column(rows, name, cells):
    return [[cell, *row] for cell, row in zip([name, *cells], rows, strict=True)]


@pytest.mark.parametrize("scale", [1, 100, 1000])
def test_the_names_give_the_layout_and_the_size_gives_the_unit(tmp_path, scale):
    frames = read(save(tmp_path / "a.csv", points_table(scale=scale)))
    (body,) = frames[0].people
    assert [frame.stamp_ns for frame in frames] == [0, 50_000_000, 100_000_000]
    assert (body.id, body.layout.name, body.space) == ("0", "kinect_v1", "metric")
    np.testing.assert_allclose(body.positions, standing(), atol=1e-5)


def test_a_size_that_fits_no_unit_claims_no_place(tmp_path):
    (body,) = read(save(tmp_path / "a.csv", points_table(scale=39.37)))[0].people
    assert body.space == "relative"


def test_points_without_z_are_an_image(tmp_path):
    columns = [f"{point}_{axis}" for point in FACE_68.points for axis in "xy"]
    values = [str(value) for index in range(68) for value in (300, 100 + (index == 8) * 90)]
    (face,) = read(save(tmp_path / "a.csv", [["time", *columns], ["0", *values]]))[0].people
    assert (face.space, face.positions[8].tolist()) == ("image", [300, 190, 0])


def test_some_of_a_layouts_points_are_enough(tmp_path):
    names = ["SHOULDER_LEFT", "ELBOW_LEFT", "SHOULDER_RIGHT", "ELBOW_RIGHT"]
    header = ["time", *(f"{name}_{axis}" for name in names for axis in "xyz")]
    rows = [
        header,
        ["0", "200", "0", "2000", "200", "270", "2000", "-200", "0", "2000", "-200", "270", "2000"],
    ]
    (body,) = read(save(tmp_path / "a.csv", rows))[0].people
    assert body.layout is AZURE_KINECT
    assert np.isfinite(body.positions).all(axis=1).sum() == 4
    np.testing.assert_allclose(body.positions[6], (0.2, 0.27, 2), atol=1e-6)


def test_rows_of_one_time_are_one_frame(tmp_path):
    rows = with_column(points_table([0, 0, 1, 1]), "Person", ["a", "01", "01", "a"])
    frames = read(save(tmp_path / "a.csv", rows))
    assert [[body.id for body in frame.people] for frame in frames] == [["a", "01"], ["01", "a"]]


def test_a_row_may_hold_a_body_and_a_face(tmp_path):
    header, *rows = with_column(points_table([0, 0]), "person", "ab")
    header += [f"landmark{index}_{axis}" for index in range(4) for axis in "xy"]
    frames = read(save(tmp_path / "a.csv", [header, *(row + ["5"] * 8 for row in rows)]))
    assert [(frame.modality, len(frame.people)) for frame in frames] == [("body", 2), ("face", 2)]


def test_zeros_and_blanks_are_missing(tmp_path):
    rows = points_table()
    rows[1][1:] = ["0"] * 60
    rows[2][1:10] = ["0", "0", "0", "", "", "", "NA", "1", "1"]
    nobody, partial, _ = read(save(tmp_path / "a.csv", rows))
    assert not nobody.people
    assert np.isnan(partial.people[0].positions).sum(axis=1).tolist() == [3] * 3 + [0] * 17


def test_a_clock_below_zero_is_shifted(tmp_path):
    frames = read(save(tmp_path / "a.csv", points_table([-1.5, -1, 0.25])))
    assert [frame.stamp_ns for frame in frames] == [0, 500_000_000, 1_750_000_000]


def test_a_file_without_times_needs_a_rate(tmp_path):
    path = save(tmp_path / "a.csv", [row[1:] for row in points_table()])
    with pytest.raises(InputError, match="--fps"):
        read(path)
    assert [frame.stamp_ns for frame in read(path, fps=10)] == [0, 10**8, 2 * 10**8]


@pytest.mark.parametrize(
    "as_saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace(".", ","),
        lambda text: text.upper(),
        lambda text: text.replace("_", " ").replace(",", ", "),
        lambda text: "Take 1, morning\n\n" + text.replace("\n", ",,\n,,,\n"),
    ],
)
def test_a_spreadsheets_file_gives_the_clean_result(tmp_path, as_saved):
    clean = save(tmp_path / "clean.csv", points_table())
    (tmp_path / "saved.csv").write_bytes(as_saved(clean.read_text()).encode())
    assert described(read(tmp_path / "saved.csv")) == described(read(clean))


def test_a_last_line_cut_short_is_left_out(tmp_path, caplog):
    rows = points_table()
    assert len(read(save(tmp_path / "a.csv", [*rows[:-1], rows[-1][:30]]))) == 2
    assert "cut short" in caplog.text


@pytest.mark.parametrize(
    ("row", "column", "cells", "cause"),
    [
        (2, 1, ["high"], "line 3: HipCenter_x must be a number"),
        (2, 1, [], "line 3 has 60 cells"),
        (2, 1, ["0", "5"], "line 3 has 62 cells"),
        (2, 0, [""], "line 3: time must be a number"),
        (0, 2, ["height"], "HipCenter_y is missing"),
    ],
)
def test_a_bad_cell_is_pointed_out(tmp_path, row, column, cells, cause):
    rows = points_table()
    rows[row][column : column + 1] = cells
    with pytest.raises(InputError, match=cause):
        read(save(tmp_path / "a.csv", rows))
