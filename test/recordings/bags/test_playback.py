import math

import numpy as np
import pytest
from filming import EPOCH_NS, PERIOD_NS, Driver, azure_joints

from emotion_perception.pipeline.placing import HeadFrame
from emotion_perception.points.transforms import Transform, about_axis
from emotion_perception.recordings import open_recording
from emotion_perception.recordings.bags.types import message_builder, typestore


@pytest.mark.parametrize("ros1", [False, True])
def test_bodies_get_their_up_from_the_bags_tf(tmp_path, ros1):
    driver, build = Driver(ros1), message_builder(ros1)
    driver.store = typestore(ros1)
    optical = HeadFrame("depth_camera_link", "head", 0, Transform(rotation=(-0.5, 0.5, -0.5, 0.5)))
    messages = [("/tf_static", EPOCH_NS, build.head_frames([optical]))]
    pitches = np.radians([0, 10, 20])
    for index, pitch in enumerate(pitches):
        stamp_ns = EPOCH_NS + index * PERIOD_NS
        neck = HeadFrame("head", "base_link", stamp_ns, about_axis((0, 1, 0), pitch))
        markers = driver.markers({1: azure_joints((0, 0, 2))}, stamp_ns)
        messages.append(("/tf", stamp_ns + 1, build.head_frames([neck])))
        messages.append(("/body_tracking_data", stamp_ns + 2, markers))

    frames = open_recording(driver.bag(tmp_path, messages)).frames()

    expected = [(0, -math.cos(pitch), -math.sin(pitch)) for pitch in pitches]
    np.testing.assert_allclose([frame.up for frame in frames], expected, atol=1e-6)
