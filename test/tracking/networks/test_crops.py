import cv2
import numpy as np
import pytest

from emotion_perception.tracking.networks.crops import fit_crop, fit_views, mean_mesh
from emotion_perception.tracking.networks.mesh import LEFT_EYE, RIGHT_EYE, FaceMesh


@pytest.fixture(scope="module")
def network():
    return FaceMesh()


@pytest.fixture(scope="module")
def crops(data):
    files = sorted((data / "face-fer2013/validation").glob("*/*"))[::30]
    return [cv2.imread(str(file)) for file in files]


def test_nearly_every_crop_gets_a_mesh_with_its_eyes_where_eyes_are(network, crops):
    meshes = [mesh for crop in crops if (mesh := fit_crop(network, crop)) is not None]
    assert len(meshes) > 0.95 * len(crops) > 100
    eyes = np.median(meshes, axis=0)[[RIGHT_EYE, LEFT_EYE], :2]
    np.testing.assert_allclose(eyes, [[11, 19], [37, 19]], atol=3)


def test_averaging_in_the_mirror_image_leaves_every_point_in_its_place(network, crops):
    found = [views for crop in crops[:20] if (views := fit_views(network, crop)) is not None]
    shifts = [mean_mesh(views, 48) - views[:, 0].mean(axis=0) for views in found]
    assert np.abs(np.median(shifts, axis=0)).max() < 0.4


def test_most_faces_that_lie_on_their_side_are_found(network, crops):
    meshes = [fit_crop(network, cv2.rotate(crop, cv2.ROTATE_90_CLOCKWISE)) for crop in crops[:20]]
    drops = [mesh[LEFT_EYE, 1] - mesh[RIGHT_EYE, 1] for mesh in meshes if mesh is not None]
    assert sum(drop > 15 for drop in drops) > len(meshes) / 2


def test_blank_images_and_noise_have_no_face(network):
    blank = [np.full((48, 48, 3), level, np.uint8) for level in (0, 128, 255)]
    noise = np.random.default_rng(0).integers(0, 256, (20, 48, 48, 1), np.uint8).repeat(3, axis=3)
    assert all(fit_crop(network, image) is None for image in [*blank, *noise, noise[0, :1, :1]])
