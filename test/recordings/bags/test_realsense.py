import struct

import numpy as np
import pytest
from filming import EPOCH_NS, Driver, read_clip
from recording_samples import read
from rosbags import rosbag1

from emotion_perception.recordings.bags.playback import first_message
from emotion_perception.recordings.bags.realsense import DepthRegistration
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.tracking.camera import Intrinsics
from emotion_perception.tracking.sensors.decoding import decode_depth
from emotion_perception.tracking.tracker import Tracker

COLOUR, DEPTH = "/device_0/sensor_1/Color_0", "/device_0/sensor_0/Depth_0"
driver = Driver(ros1=True)


def viewers_bag(path, colour, depth, cameras, unit_m=0.001, baseline_m=0.0):
    """As librealsense writes it: one `frame_id`, and the depth's unit after each image."""
    shift = driver.make("geometry_msgs/msg/Vector3", x=baseline_m)
    messages = {
        f"{COLOUR}/tf/0": driver.make("geometry_msgs/msg/Transform", translation=shift),
        **{f"{name}/info/camera_info": driver.info(c, 0, "") for name, c in cameras.items()},
        f"{DEPTH}/image/data": driver.image(depth, "mono16", EPOCH_NS, "1"),
        f"{COLOUR}/image/data": driver.image(colour, "rgb8", EPOCH_NS, "1"),
        "/device_0/sensor_0/Infrared_1/image/data": driver.image(colour[..., 0], "8UC1", 1, "1"),
    }
    with rosbag1.Writer(path) as writer:
        for topic, message in messages.items():
            raw = bytes(driver.store.serialize_ros1(message, message.__msgtype__))
            connection = writer.add_connection(topic, message.__msgtype__, typestore=driver.store)
            writer.write(connection, 1, raw + struct.pack("<f", unit_m) * topic.endswith("data"))
    return path


def test_depth_lands_where_the_colour_camera_sees_it(tmp_path):
    depth = np.zeros((100, 200), np.uint16)
    depth[48:53, 118:123] = 10_000  # 1 m ahead, and 0.2 m to the right.
    cameras = {
        DEPTH: Intrinsics(200, 100, 100.0, 100.0, 100, 50),
        COLOUR: Intrinsics(400, 300, 400.0, 400.0, 200, 150),
    }
    colour = np.zeros((300, 400, 3), np.uint8)
    bag = Bag(viewers_bag(tmp_path / "a.bag", colour, depth, cameras, 1e-4, baseline_m=0.05))
    registration = DepthRegistration(bag, f"{COLOUR}/image/data", f"{DEPTH}/image/data")
    metres = decode_depth(registration.registered(first_message(bag, f"{DEPTH}/image/data")))
    rows, columns = np.nonzero(np.isfinite(metres))
    centre = np.array([columns.mean(), rows.mean()]) * 400 / metres.shape[1]
    assert centre == pytest.approx([200 + 400 * 0.25, 150], abs=4)
    assert metres[rows, columns] == pytest.approx(1)


def test_a_person_is_placed_as_by_registered_depth_or_not_at_all(data, tmp_path, caplog):
    ((colour, depth), *_), camera = read_clip(data / "rgbd/two-people")
    expected = Tracker().step(EPOCH_NS, colour, depth, camera)[0].people[0].positions
    wide = np.pad(depth, ((120, 120), (160, 160)))
    height, width = wide.shape
    lens = Intrinsics(width, height, camera.fx, camera.fy, camera.cx + 160, camera.cy + 120)
    path = viewers_bag(tmp_path / "a.bag", colour, wide, {COLOUR: camera, DEPTH: lens})
    found = read(path, cache_mb=0)[0].people[0].positions
    assert np.nanmedian(np.linalg.norm(found - expected, axis=1)) < 0.03

    path = viewers_bag(tmp_path / "b.bag", colour, wide, {COLOUR: camera})
    assert read(path, cache_mb=0)[0].people[0].space == "relative"
    assert "not registered" in caplog.text
