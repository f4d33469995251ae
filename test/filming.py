"""Images, and the messages that drivers send them in, for the tests of the camera tracker."""

import json
from functools import cache

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from emotion_perception.tracking.camera import Intrinsics

PERIOD_NS = 100_000_000
EPOCH_NS = 1_700_000_000 * 10**9


@cache
def read_clip(folder):
    """Return [(RGB, depth)] and the camera."""
    files = zip(sorted(folder.glob("color/*")), sorted(folder.glob("depth/*")), strict=True)
    images = [
        (cv2.imread(str(colour))[..., ::-1].copy(), cv2.imread(str(depth), cv2.IMREAD_UNCHANGED))
        for colour, depth in files
    ]
    return images, Intrinsics(**json.loads((folder / "camera.json").read_text()))


def ids(frame):
    return sorted(person.id for person in frame.people)


def assert_same_frames(frames, others):
    assert [(f.modality, f.stamp_ns, f.frame_id, ids(f)) for f in frames] == [
        (f.modality, f.stamp_ns, f.frame_id, ids(f)) for f in others
    ]
    for frame, other in zip(frames, others, strict=True):
        for person, same in zip(frame.people, other.people, strict=True):
            assert (person.layout, person.space) == (same.layout, same.space)
            np.testing.assert_array_equal(person.positions, same.positions)
            np.testing.assert_array_equal(person.confidences, same.confidences)


class Driver:
    """Makes the messages of ROS 2 or ROS 1, and bags of them."""

    def __init__(self, ros1=False):
        self.ros1 = ros1
        self.store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)

    def make(self, typename, **values):
        """Fields that are left out are zero or empty."""
        for name, (kind, detail) in self.store.fielddefs[typename][1]:
            if name not in values:
                values[name] = self._blank(kind.name, detail)
        return self.store.types[typename](**values)

    def _blank(self, kind, detail):
        if kind == "NAME":
            return self.make(detail)
        if kind == "BASE":
            return "" if detail[0] == "string" else 0
        (item_kind, item), length = detail
        return np.zeros(length, item[0]) if item_kind.name == "BASE" else []

    def header(self, stamp_ns, frame_id):
        sec, nanosec = divmod(stamp_ns, 10**9)
        stamp = self.make("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)
        return self.make("std_msgs/msg/Header", stamp=stamp, frame_id=frame_id)

    def image(self, pixels, encoding, stamp_ns=1, frame_id="camera", padding=0, **fields):
        rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
        rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
        layout = {"height": len(pixels), "width": pixels.shape[1], "step": rows.shape[1]}
        return self.make(
            "sensor_msgs/msg/Image",
            header=self.header(stamp_ns, frame_id),
            encoding=encoding,
            **{"data": rows.ravel(), **layout, **fields},
        )

    def compressed(self, data, transport, stamp_ns=1, frame_id="camera"):
        return self.make(
            "sensor_msgs/msg/CompressedImage",
            header=self.header(stamp_ns, frame_id),
            format=transport,
            data=np.frombuffer(bytes(data), np.uint8),
        )

    def info(self, camera, stamp_ns=1, frame_id="camera"):
        matrix = np.array([camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1])
        return self.make(
            "sensor_msgs/msg/CameraInfo",
            header=self.header(stamp_ns, frame_id),
            width=camera.width,
            height=camera.height,
            **{"K" if self.ros1 else "k": matrix},
        )

    def markers(self, bodies, stamp_ns=1):
        """As Azure Kinect's driver sends {body number: (joints, 3)}."""
        markers = [
            self.make(
                "visualization_msgs/msg/Marker",
                header=self.header(stamp_ns, "depth_camera_link"),
                id=100 * body + joint,
                pose=self.make(
                    "geometry_msgs/msg/Pose",
                    position=self.make("geometry_msgs/msg/Point", x=x, y=y, z=z),
                ),
            )
            for body, joints in bodies.items()
            for joint, (x, y, z) in enumerate(joints.tolist())
        ]
        return self.make("visualization_msgs/msg/MarkerArray", markers=markers)

    def bag(self, folder, messages):
        """Write (topic, time of receipt, message), and return the bag's path."""
        path = folder / ("camera.bag" if self.ros1 else "camera")
        serialize = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        connections = {}
        with rosbag1.Writer(path) if self.ros1 else rosbag2.Writer(path, version=8) as writer:
            for topic, time_ns, message in messages:
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=self.store)
                writer.write(connections[topic], time_ns, serialize(message, kind))
        return path


def azure_joints(head):
    """(32, 3): every joint at one place of the colour camera's, in the depth camera's frame."""
    # Microsoft's manual: the depth camera is tilted 6 degrees downwards.
    turn, _ = cv2.Rodrigues(np.radians([6.0, 0, 0]))
    return np.tile(turn @ (np.asarray(head) + np.array([0.032, 0, 0])), (32, 1))


def turning(images, camera, axis, fps, degrees=15, hz=0.25):
    """Take [(colour, depth)]. Yield them as from a camera that swings about an axis of its own."""
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    size = (camera.width, camera.height)
    rays = np.dstack([*np.indices(size[::-1])[::-1], np.ones(size[::-1])]) @ np.linalg.inv(matrix).T
    for number, (colour, depth) in enumerate(images):
        angle = np.radians(degrees) * np.sin(2 * np.pi * hz * number / fps)
        turn, _ = cv2.Rodrigues(angle * np.array(axis, float))
        warp = matrix @ turn @ np.linalg.inv(matrix)
        turned = (depth * (rays @ turn[2])).astype(np.uint16)
        yield (
            cv2.warpPerspective(colour, warp, size),
            cv2.warpPerspective(turned, warp, size, flags=cv2.INTER_NEAREST),
        )
