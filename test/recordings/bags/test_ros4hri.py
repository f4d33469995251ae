import sqlite3
from contextlib import closing

import numpy as np
import pytest
from filming import EPOCH_NS, Driver
from recording_samples import in_image, read
from rosbags.typesys import get_types_from_msg

from emotion_perception.errors import InputError
from emotion_perception.points.layouts import COCO_18

POINT = "hri_msgs/msg/NormalizedPointOfInterest2D"
DEFINITIONS = {
    POINT: "float32 x\nfloat32 y\nfloat32 c",
    "hri_msgs/msg/Skeleton2D": f"std_msgs/Header header\nuint8 NOSE=0\n{POINT}[18] skeleton",
    "hri_msgs/msg/FacialLandmarks": (
        f"std_msgs/Header header\n{POINT}[70] landmarks\nuint32 height\nuint32 width"
    ),
}
SIZE = np.array([1280, 720])


def ros4hri_bag(folder, with_face):
    driver, body = Driver(), in_image(COCO_18)
    for name, text in DEFINITIONS.items():
        driver.store.register(get_types_from_msg(text, name))
    face = body[0] + np.random.default_rng(0).uniform(-30, 30, (70, 2))

    def points(pixels):
        return [driver.make(POINT, x=x, y=y, c=1.0) for x, y in pixels / SIZE]

    messages = []
    for stamp_ns in range(EPOCH_NS, EPOCH_NS + 10**9, 10**8):
        header = driver.header(stamp_ns, "camera")
        if with_face:
            fields = {"landmarks": points(face), "width": 1280, "height": 720}
            message = driver.make("hri_msgs/msg/FacialLandmarks", header=header, **fields)
            messages.append(("/humans/faces/abcde/landmarks", stamp_ns, message))
        message = driver.make("hri_msgs/msg/Skeleton2D", header=header, skeleton=points(body))
        messages.append(("/humans/bodies/vwxyz/skeleton2d", stamp_ns + 1, message))
    return driver.bag(folder, messages)


@pytest.mark.parametrize("definitions", [True, False])
def test_a_body_takes_the_id_and_the_image_size_of_its_face(tmp_path, caplog, definitions):
    path = ros4hri_bag(tmp_path, with_face=True)
    if not definitions:
        with closing(sqlite3.connect(next(path.glob("*.db3")))) as database:
            database.executescript("DROP TABLE message_definitions")
    frames = read(path)
    assert [(f.modality, f.people[0].id) for f in frames] == 10 * [
        ("body", "abcde"),
        ("face", "abcde"),
    ]
    np.testing.assert_allclose(frames[0].people[0].positions[:, :2], in_image(COCO_18), atol=0.01)
    assert not caplog.text


def test_skeletons_alone_need_the_users_image_size(tmp_path):
    path = ros4hri_bag(tmp_path, with_face=False)
    with pytest.raises(InputError, match="--image-size"):
        read(path)
    frames = read(path, image_size="640x360")
    (body,) = frames[-1].people
    assert (len(frames), body.id) == (10, "vwxyz")
    np.testing.assert_allclose(body.positions[:, :2], in_image(COCO_18) / 2, atol=0.01)
