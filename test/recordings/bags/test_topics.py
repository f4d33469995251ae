import sqlite3
from contextlib import closing

import pytest
from filming import Driver
from rosbags.typesys import get_types_from_msg

from emotion_perception.errors import InputError
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.bags.topics import bag_topics, topic_texts
from emotion_perception.recordings.bags.upgrading import upgrade_bag

S = 10**9
JOKE = "robot_msgs/msg/Joke"


def robots_bag(folder, ros1=False, sensor_lead_s=0):
    """Received from 1000 s on. The camera's own clock may be another."""
    driver = Driver(ros1)
    definition = "int32 PUN=1\nstd_msgs/Header header\nstring name\nfloat32 volume"
    driver.store.register(get_types_from_msg(definition, JOKE))
    images = [
        ("/image", t * S, driver.compressed(b"", "jpeg", (t + sensor_lead_s) * S - S // 10))
        for t in range(1000, 1010)
    ]
    joke = driver.make(JOKE, header=driver.header(1003 * S, ""), name="knock", volume=0.5)
    events = [
        ("/said", 1002 * S, driver.make("std_msgs/msg/String", data="héllo")),
        ("/joke", 1005 * S, joke),
        ("/mark", 1006 * S, driver.header(0, "nod")),
        ("/tick", 1007 * S, driver.make("std_msgs/msg/Empty")),
    ]
    return driver.bag(folder, sorted(images + events, key=lambda message: message[1]))


@pytest.mark.parametrize("ros1", [False, True])
def test_every_topic_is_listed_and_can_be_read_as_text(tmp_path, ros1):
    path = robots_bag(tmp_path, ros1)
    assert bag_topics(path)[:2] == [
        ("/image", "sensor_msgs/msg/CompressedImage", 10),
        ("/joke", JOKE, 1),
    ]
    assert topic_texts(path, "said") == [(1002 * S, "héllo")]
    assert topic_texts(path, "/joke") == [(1003 * S, "name=knock, volume=0.5")]
    assert topic_texts(path, "/mark") == [(1006 * S, "nod")]
    assert topic_texts(path, "/tick") == [(1007 * S, "")]
    with pytest.raises(InputError, match=r"/sad.*/said"):
        topic_texts(path, "/sad")


@pytest.mark.parametrize("lead_s", [-900, 30])
def test_events_are_moved_onto_the_sensors_clock(tmp_path, lead_s):
    path = robots_bag(tmp_path, sensor_lead_s=lead_s)
    times_s = [topic_texts(path, topic)[0][0] / S - lead_s for topic in ("/said", "/joke")]
    assert times_s == pytest.approx([1002, 1003], abs=0.11)


def test_a_type_that_the_bag_does_not_define_still_gives_its_times(tmp_path, caplog):
    path = robots_bag(tmp_path)
    with closing(sqlite3.connect(next(path.glob("*.db3")))) as database:
        database.executescript("DROP TABLE message_definitions")
    assert topic_texts(path, "/joke") == [(1005 * S, "")]
    assert f"does not define {JOKE}" in caplog.text


@pytest.mark.parametrize("name", ["copy.mcap", "copy.bag"])
def test_a_copy_of_all_topics_keeps_other_packages_messages_and_types(tmp_path, name):
    old = Bag(robots_bag(tmp_path, ros1=name.endswith(".bag")))
    upgrade_bag(old.path, tmp_path / name)
    assert list(Bag(tmp_path / name).records(old.topics)) == list(old.records(old.topics))
    assert topic_texts(tmp_path / name, "/joke") == topic_texts(old.path, "/joke")
