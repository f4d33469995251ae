import cv2
import numpy as np
import pytest

from emotion_perception.tracking.mesh import LEFT_EYE, RIGHT_EYE, FaceMesh


@pytest.fixture(scope="module")
def face_mesh():
    return FaceMesh()


def test_nearly_every_crop_gets_a_mesh_with_its_eyes_where_eyes_are(face_mesh, data):
    files = sorted((data / "face-fer2013/validation").glob("*/*"))[::25]
    meshes = [mesh for file in files if (mesh := face_mesh.fit_crop(cv2.imread(str(file))))]
    assert len(meshes) > 0.93 * len(files) > 100
    eyes = np.median([mesh.pixels[[RIGHT_EYE, LEFT_EYE], :2] for mesh in meshes], axis=0)
    np.testing.assert_allclose(eyes, [[11, 19], [37, 19]], atol=3)


def test_blank_images_and_noise_have_no_face(face_mesh):
    blank = [np.full((48, 48, 3), level, np.uint8) for level in (0, 128, 255)]
    noise = np.random.default_rng(0).integers(0, 256, (20, 48, 48, 1), np.uint8).repeat(3, axis=3)
    assert not any(face_mesh.fit_crop(image) for image in [*blank, *noise, noise[0, :1, :1]])
