import numpy as np
import pytest

pytest.importorskip("ai_edge_litert")

import cv2
from scipy.spatial.transform import Rotation

from emotion_perception.features.embedding import EMBEDDING_SIZE
from emotion_perception.recordings import ReadOptions, open_recording
from emotion_perception.tracking.networks.crops import fit_crop
from emotion_perception.tracking.networks.expression import WEIGHTS, ExpressionNetwork
from emotion_perception.tracking.networks.mesh import FaceMesh


@pytest.fixture(scope="module")
def network():
    return ExpressionNetwork()


@pytest.fixture(scope="module")
def faces(data):
    paths = sorted(data.glob("face-fer2013/validation/neutral/*"))[:30]
    mesh, images = FaceMesh(), [cv2.imread(str(path)) for path in paths]
    return [(image, found) for image in images if (found := fit_crop(mesh, image)) is not None]


def visible(network, faces):
    return np.mean([network.embed(image, mesh)[0] > 0.5 for image, mesh in faces])


def resized(faces, side):
    scale = side / 48
    return [(cv2.resize(image, (side, side)), (mesh + 0.5) * scale - 0.5) for image, mesh in faces]


def test_the_weights_are_small():
    assert WEIGHTS.stat().st_size < 8e6


def test_plain_faces_are_visible_down_to_30_pixels_and_tiny_ones_are_not(network, faces):
    assert visible(network, resized(faces, 30)) > 0.85
    assert visible(network, resized(faces, 16)) == 0


def test_a_mask_hides_a_face(network, faces):
    masked = [
        (cv2.rectangle(image.copy(), (6, 25), (42, 48), (170, 200, 230), -1), mesh)
        for image, mesh in faces
    ]
    assert visible(network, masked) < 0.1


def test_a_face_in_profile_is_not_visible(network, faces):
    turn = Rotation.from_euler("y", 85, degrees=True)
    turned = [(i, np.float32(turn.apply(m - m.mean(0)) + m.mean(0))) for i, m in faces]
    assert visible(network, turned) < 0.1


@pytest.mark.parametrize("side", [100, 700])
def test_a_near_face_has_the_embedding_of_the_same_face_further_away(network, faces, side):
    near, far = (
        np.array([network.embed(*face)[1:] for face in each])
        for each in (resized(faces, side), faces)
    )
    distances = np.linalg.norm(near[:, np.newaxis] - far, axis=2)
    assert np.mean(distances.argmin(axis=1) == np.arange(len(faces))) > 0.75


def test_a_face_beyond_the_image_gives_finite_numbers(network, faces):
    image, mesh = faces[0]
    for odd in (mesh + 5000, mesh * 1000, mesh * 0):
        assert np.isfinite(network.embed(image, odd)).all()


def test_each_face_of_a_video_carries_an_embedding(data):
    options = ReadOptions(tracker="bodies=false", cache_mb=0)
    frames = open_recording(data / "video-ordinary/signs/milk.mkv", options).frames()
    embeddings = np.array([face.embedding for frame in frames for face in frame.people])
    assert embeddings.shape[1] == EMBEDDING_SIZE
    assert np.median(embeddings[:, 0]) > 0.9
