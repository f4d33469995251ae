"""An example to copy: turn a pan-tilt head to a visitor who faces the robot and smiles."""

from __future__ import annotations

import math

from rclpy.node import Node
from sensor_msgs.msg import JointState

from emotion_perception.msg import People, Person


class ExampleHead(Node):
    """Follows one visitor while they are in view, and publishes angles on `head/goal`.

    Pan is positive to the left, and tilt upwards.
    """

    def __init__(self) -> None:
        super().__init__("example_head")
        self.followed_id: str | None = None
        self.goal = self.create_publisher(JointState, "head/goal", 1)
        self.create_subscription(People, "people", self.on_people, 1)

    def on_people(self, message: People) -> None:
        placed = [person for person in message.people if math.isfinite(person.distance_m)]
        followed = [person for person in placed if person.id == self.followed_id]
        smiling = [person for person in placed if person.facing and person.label == "happy"]
        if person := next(iter(followed or smiling), None):
            self.followed_id = person.id
            position = angles(person, camera_frame=message.header.frame_id)
            goal = JointState(name=["head_pan", "head_tilt"], position=position)
            goal.header.stamp = message.header.stamp
            self.goal.publish(goal)


def angles(person: Person, camera_frame: str) -> list[float]:
    """Pan and tilt in radians: from `target_frame` if that is set, or else from the camera.

    A camera that turns with the head needs `target_frame`: a frame at the neck that stays still.
    """
    if person.position.header.frame_id == camera_frame:
        return [person.azimuth_rad, person.elevation_rad]
    point = person.position.point
    return [math.atan2(point.y, point.x), math.atan2(point.z, math.hypot(point.x, point.y))]


NODE = ExampleHead
