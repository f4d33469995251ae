import numpy as np
import pytest
from recording_samples import in_image, read, save

from emotion_perception.errors import InputError
from emotion_perception.points import puppet
from emotion_perception.points.layouts import BLAZEPOSE, BODY_25, COCO_17, FACE_MESH
from emotion_perception.points.naming import named_points

SCORES = np.linspace(0.1, 0.9, 33)


def wide(path, layout, pattern, parts="x y confidence", size=(1, 1)):
    """`pattern` spells a column from `part`, and `name` or a count from `zero` or `one`."""
    header = [
        pattern.format(name=name, upper=name.upper(), zero=index, one=index + 1, part=part)
        for index, name in enumerate(layout.points)
        for part in parts.split()
    ]
    values = np.column_stack([in_image(layout) / size, SCORES[: len(layout.points)]])
    if len(parts.split()) == 4:
        values = np.insert(values, 2, -0.3, axis=1)
    return save(path / "a.csv", [["time", *header], ["0", *map(str, values.ravel())]])


def assert_is_the_person(body, layout):
    assert (body.layout, body.space) == (layout, "image")
    np.testing.assert_allclose(body.positions[:, :2], in_image(layout), atol=1e-3)
    np.testing.assert_allclose(body.confidences, SCORES[: len(layout.points)], atol=1e-6)


@pytest.mark.parametrize("word", ["v", "conf", "score", "likelihood", "visibility", "c"])
def test_a_confidence_is_used_under_its_usual_names(tmp_path, caplog, word):
    (body,) = read(wide(tmp_path, COCO_17, "{name}_{part}", f"x y {word}"))[0].people
    assert_is_the_person(body, COCO_17)
    assert np.isnan(named_points(body)[5]).all()
    assert not caplog.text


def test_a_column_beside_a_point_that_is_not_understood_is_named(tmp_path, caplog):
    read(wide(tmp_path, COCO_17, "{name}_{part}", "x y quality"))
    assert "nose_quality" in caplog.text


@pytest.mark.parametrize("layout", [COCO_17, BODY_25, BLAZEPOSE])
@pytest.mark.parametrize(
    "pattern",
    ["{part}_{upper}", "PoseLandmark.{upper}.{part}", "{part}{one}", "landmark_{zero}_{part}"],
)
def test_points_are_found_by_name_or_by_number(tmp_path, layout, pattern):
    assert_is_the_person(read(wide(tmp_path, layout, pattern))[0].people[0], layout)


@pytest.mark.parametrize("size", [(1280, 720), (720, 720)])
def test_mediapipes_shares_of_the_image_become_pixels(tmp_path, caplog, size):
    path = wide(tmp_path, BLAZEPOSE, "{part}{one}", "x y z v", size)
    assert_is_the_person(read(path, image_size="{}x{}".format(*size))[0].people[0], BLAZEPOSE)
    assert not caplog.text
    with pytest.raises(InputError, match=r"size is not given.*--image-size"):
        read(path)
    assert read(path, units="relative")[0].people[0].space == "relative"


def test_a_table_may_state_the_images_size_for_its_body_and_its_face(tmp_path):
    face = puppet.in_layout(puppet.face(), FACE_MESH) * (600, -600, -600) + (300, 150, 0)
    body = np.pad(in_image(BLAZEPOSE) * 0.5, ((0, 0), (0, 1)))
    shares = np.vstack([body, face]) / (640, 480, 640)
    header = [f"{axis}{number}" for number in range(len(shares)) for axis in "xyz"]
    rows = [["time", "image_width", "image_height", *header], ["0", "640", "480"]]
    rows[1] += map(str, shares.ravel())

    bodies, faces = read(save(tmp_path / "a.csv", rows))

    np.testing.assert_allclose(bodies.people[0].positions, body, atol=1e-3)
    np.testing.assert_allclose(faces.people[0].positions, face, atol=1e-3)


def long_rows(name):
    return [
        [str(frame), person, name(index), str(x + 100 * int(person)), str(y), str(SCORES[index])]
        for frame in range(3)
        for person in "01"
        for index, (x, y) in enumerate(in_image(COCO_17))
    ]


@pytest.mark.parametrize("name", [str, COCO_17.points.__getitem__])
def test_a_table_may_have_a_row_for_each_point(tmp_path, name):
    header, rows = ["frame", "person", "keypoint", "x", "y", "conf"], long_rows(name)
    frames = read(save(tmp_path / "a.csv", [header, *rows]), fps=10)
    assert [(f.stamp_ns, len(f.people)) for f in frames] == [(n * 10**8, 2) for n in range(3)]
    assert_is_the_person(frames[2].people[0], COCO_17)
    with pytest.raises(InputError, match="sorted by point"):
        read(save(tmp_path / "a.csv", [header, *sorted(rows, key=lambda row: row[2])]), fps=10)
