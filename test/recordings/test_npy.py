import numpy as np
import pytest
from recording_samples import as_kinect_writes, in_image, read, standing

from emotion_perception.errors import InputError
from emotion_perception.points.layouts import BLAZEPOSE, BODY_25, COCO_17


def read_array(folder, array, fps=25, **options):
    np.save(folder / "a.npy", array)
    return read(folder / "a.npy", fps=fps, **options)


def test_the_point_count_gives_the_layout_however_late_someone_comes(tmp_path):
    array = np.zeros((600, 20, 3))
    array[599] = as_kinect_writes(standing()) * 1000
    frames = read_array(tmp_path, array)
    (body,) = frames[599].people
    assert not any(frame.people for frame in frames[:599])
    assert frames[599].stamp_ns == 599 * 40_000_000
    assert (body.layout.name, body.space) == ("kinect_v1", "metric")
    np.testing.assert_allclose(body.positions, standing(), atol=1e-5)


def test_a_skeleton_centred_on_its_hips_keeps_them_and_claims_no_place(tmp_path):
    (body,) = read_array(tmp_path, [as_kinect_writes(standing() - standing()[0])])[0].people
    assert body.space == "relative"
    assert np.isfinite(body.positions).all()


def test_two_coordinates_are_pixels(tmp_path):
    (body,) = read_array(tmp_path, [standing()[:, :2] * 200 + 300])[0].people
    assert body.space == "image"
    np.testing.assert_allclose(body.positions[3], (325, 212, 0), atol=1e-3)


@pytest.mark.parametrize("layout", [COCO_17, BODY_25, BLAZEPOSE])
def test_a_third_number_from_0_to_1_beside_pixels_is_a_confidence(tmp_path, layout):
    scores = np.linspace(0.4, 1, len(layout.points))
    (body,) = read_array(tmp_path, [np.column_stack([in_image(layout), scores])])[0].people
    assert (body.layout, body.space) == (layout, "image")
    np.testing.assert_allclose(body.confidences, scores, atol=1e-6)


def test_movenets_output_is_read_as_it_comes(tmp_path):
    y_x_score = np.column_stack([in_image(COCO_17)[:, ::-1] / (720, 1280), np.full(17, 0.5)])
    (body,) = read_array(tmp_path, [[[y_x_score]]], image_size="1280x720")[0].people
    np.testing.assert_allclose(body.positions[:, :2], in_image(COCO_17), atol=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_points_in_another_order_are_refused(tmp_path, seed):
    shuffled = np.random.default_rng(seed).permutation(as_kinect_writes(standing()))
    with pytest.raises(InputError, match=r"no human shape.*--layout"):
        read_array(tmp_path, [shuffled])
    assert read_array(tmp_path, [shuffled], layout="kinect_v1", axes="x,y,z")[0].people


def test_noise_is_refused(tmp_path):
    with pytest.raises(InputError, match="no human shape"):
        read_array(tmp_path, np.random.default_rng(0).normal(size=(100, 25, 3)))


def test_other_axes_are_not_guessed(tmp_path):
    z_up = standing()[:, [0, 2, 1]] * [1, 1, -1]
    with pytest.raises(InputError, match="--axes"):
        read_array(tmp_path, [z_up])
    (body,) = read_array(tmp_path, [z_up], axes="x,-z,y")[0].people
    np.testing.assert_allclose(body.positions, standing())


@pytest.mark.parametrize(
    ("array", "options", "cause"),
    [
        ([as_kinect_writes(standing())], {"fps": 0}, "--fps"),
        (np.ones((2, 19, 3)), {}, "19 points"),
        (np.ones((2, 20, 3)), {"layout": "kinect_v2"}, "kinect_v2 has 25"),
        (np.ones((2, 60)), {}, r"shape \(2, 60\)"),
        (np.ones((0, 20, 3)), {}, "no frames"),
        (np.array([{"a": 1}]), {}, "array of numbers"),
    ],
)
def test_a_bad_array_names_the_cause(tmp_path, array, options, cause):
    with pytest.raises(InputError, match=cause):
        read_array(tmp_path, array, **options)


@pytest.mark.parametrize(
    "name",
    [
        "kinect1-precog/Seq1_9.csv",
        "formats/kinect2-headerless/wave.csv",
        "formats/kinect2-qualisys/trial15.tsv",
        "formats/openface/431_columns.csv",
    ],
)
def test_real_people_pass_for_human_and_keep_their_place(tmp_path, data, name):
    people = [frame.people[0] for frame in read(data / name) if frame.people]
    optical = np.array([person.positions for person in people])
    own = optical if people[0].layout.axes == "x,y,z" else as_kinect_writes(optical)
    (first,) = read_array(tmp_path, own * 1000)[0].people
    assert first.layout is people[0].layout
    np.testing.assert_allclose(first.positions, optical[0], atol=1e-5)
