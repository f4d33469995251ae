"""The bags that we write without ROS, held against ROS's own generated types."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from mcap.reader import make_reader
from nodes.graph import build
from ruamel.yaml import YAML

from emotion_perception.cli.main import main
from emotion_perception.messages import generated_class, stamp_from_message
from emotion_perception.points.frames import NS_PER_S

RELEASED_BAG = Path(__file__).parents[1] / "frozen/v1/topics.mcap"
POINTS = ("/bodies", "/faces")


def stored(path):
    """Each topic's type and hash, and each message's topic, time and bytes."""
    if path.suffix == ".db3":
        with closing(sqlite3.connect(path)) as db:
            topics = db.execute("SELECT name, type, type_description_hash FROM topics").fetchall()
            query = "SELECT name, timestamp, data FROM messages JOIN topics t ON t.id = topic_id"
            return topics, db.execute(f"{query} ORDER BY messages.id").fetchall()
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        (record,) = reader.iter_metadata()
        metadata = YAML(typ="safe").load(record.metadata["serialized_metadata"])
        listed = metadata["topics_with_message_count"]
        keys = ("name", "type", "type_description_hash")
        topics = [tuple(topic["topic_metadata"][key] for key in keys) for topic in listed]
        return topics, [(c.topic, m.log_time, m.data) for _, c, m in reader.iter_messages()]


def played(path):
    """What a subscriber would get, and when."""
    from ament_index_python.packages import get_package_share_directory
    from rclpy.serialization import deserialize_message

    topics, messages = stored(path)
    share = Path(get_package_share_directory("emotion_perception"))
    for _, name, digest in topics:
        generated = json.loads((share / f"{name.partition('/')[2]}.json").read_text())
        assert {"type_name": name, "hash_string": digest} in generated["type_hashes"]
    classes = {topic: generated_class(name) for topic, name, _ in topics}
    return [(time, deserialize_message(data, classes[topic])) for topic, time, data in messages]


@pytest.mark.parametrize("suffix", [".mcap", ".db3"])
def test_a_converted_bag_holds_the_messages_that_a_driver_would_send(bag, scene, tmp_path, suffix):
    assert main(["convert", str(bag), str(tmp_path / f"copy{suffix}")]) == 0

    # As text, in which NaN equals NaN. Two of them are enough, and faces are long.
    got = [(time, repr(message)) for time, message in played(tmp_path / f"copy{suffix}")[:2]]
    assert got == [(frame.stamp_ns, repr(build.frame(frame))) for frame in scene[:2]]


@pytest.mark.parametrize("options", [[], ["--all-topics"]])
def test_convert_makes_the_releases_bag_one_that_todays_subscribers_read(tmp_path, options):
    assert main(["convert", str(RELEASED_BAG), str(tmp_path / "new.mcap"), *options]) == 0

    def sent(path):
        return Counter(topic for topic, _, _ in stored(path)[1] if options or topic in POINTS)

    assert sent(tmp_path / "new.mcap") == sent(RELEASED_BAG)
    assert len(played(tmp_path / "new.mcap")) == sent(RELEASED_BAG).total()


@pytest.mark.parametrize("suffix", [".mcap", ".db3"])
def test_a_bag_of_emotions_holds_what_annotate_prints(bag, models, tmp_path, capsys, suffix):
    command = ["annotate", str(bag), "--body-model", models["body_model"], "--face-model", "none"]
    assert main(command) == main([*command, "-o", str(tmp_path / f"out{suffix}")]) == 0
    printed = list(map(json.loads, capsys.readouterr().out.splitlines()))

    assert printed
    for (time, message), record in zip(played(tmp_path / f"out{suffix}"), printed, strict=True):
        assert time == stamp_from_message(message.header.stamp)
        assert time / NS_PER_S - 100 == pytest.approx(record["end"])
        assert (message.person_id, message.label) == (record["person_id"], record["label"])
        assert list(message.probabilities) == pytest.approx([*record["probabilities"].values()])
