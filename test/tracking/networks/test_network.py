import numpy as np

from emotion_perception.tracking.networks.network import Network, without_output
from emotion_perception.tracking.networks.weights import read_weights


def test_cutting_an_output_out_leaves_the_others_as_they_were():
    weights = read_weights("pose_landmark_full.tflite")
    crop = np.random.default_rng(0).integers(0, 256, (256, 256, 3), dtype=np.uint8)
    whole = Network(weights)(crop)
    del whole[2]
    for kept, expected in zip(Network(without_output(weights, 2))(crop), whole, strict=True):
        np.testing.assert_allclose(kept, expected, rtol=1e-4, atol=1e-4)
