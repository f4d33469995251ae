"""What users stored with a release must open whole in every later one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from frozen.stored import TABLE_FRAMES, clip, manifest_row, network_hash, predict
from recording_samples import described, read
from rosbags import rosbag1, rosbag2

from emotion_perception.messages import segments_from_message
from emotion_perception.models.archive import FORMAT_VERSION
from emotion_perception.models.file import load_model
from emotion_perception.points.names import NAMED_POINTS
from emotion_perception.recordings import open_recording
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.bags.types import RELEASED, typestore
from emotion_perception.study.clips import find_tracks
from emotion_perception.study.manifest import read_manifest


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name)
def stored(request):
    return request.param


def expected(stored, key):
    return json.loads((stored / "expected.json").read_text())[key]


def test_named_points_keep_their_places_since_models_refer_to_them_by_number(stored):
    for modality, names in expected(stored, "points").items():
        assert NAMED_POINTS[modality][: len(names)] == tuple(names)


def test_todays_format_is_frozen():
    assert expected(Path(__file__).with_name(f"v{FORMAT_VERSION}"), "hashes")


def test_each_model_gives_the_probabilities_that_it_gave(stored):
    by_model = expected(stored, "probabilities")
    assert by_model.keys() >= {"dtw_svm", "sss_knn", "stats_ridge", "shape_net"}
    for name, given in by_model.items():
        model = load_model(stored / f"{name}.npz")
        assert model.modality in given
        for key, probabilities in given.items():
            assert predict(model, stored, key) == pytest.approx(probabilities, abs=2e-3), (
                name,
                key,
            )


def test_stored_embeddings_keep_their_meaning():
    assert network_hash() == expected(Path(__file__).with_name("v2"), "expression_network")


def test_a_points_table_holds_what_its_bag_holds(stored):
    table, bag = read(stored / "points.csv"), read(stored / "topics.mcap")[:TABLE_FRAMES]
    assert described(table) == described(bag)


def test_a_manifest_reads_as_it_was_written(stored):
    assert read_manifest(stored / "manifest.csv") == [manifest_row(stored)]


def released_types(stored, ros1=False):
    version = int(stored.name[1:])
    return typestore(ros1, RELEASED[version]) if version in RELEASED else typestore(ros1)


def test_the_definitions_that_old_bags_are_read_with_are_those_that_wrote_them(stored):
    hashes = expected(stored, "hashes")
    assert len(hashes) >= 4
    assert hashes == {name: released_types(stored).hash_rihs01(name) for name in hashes}


def test_messages_lose_no_field_and_no_constant(stored):
    for name, parts in released_types(stored).fielddefs.items():
        for old, new in zip(parts, typestore(False).fielddefs[name], strict=True):
            assert set(old) <= set(new), name


def test_an_old_message_is_a_whole_message_of_today(stored):
    bag = Bag(stored / "topics.mcap")
    for record in bag.records(bag.topics):
        decode, typename = bag.decoder(record.topic), bag.topics[record.topic]
        raw = bytes(typestore(False).serialize_cdr(decode(record.raw), typename))
        assert bytes(typestore(False).serialize_cdr(decode(raw), typename)) == raw


@pytest.mark.parametrize("kind", ["sqlite", "sqlite without definitions", "ros1"])
def test_old_messages_open_from_every_kind_of_bag(stored, tmp_path, kind):
    ros1, path, old = kind == "ros1", tmp_path / "old.bag", Bag(stored / "topics.mcap")
    store, topics = released_types(stored, ros1), ("/bodies", "/faces")
    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8) as writer:
        connections = {t: writer.add_connection(t, old.topics[t], typestore=store) for t in topics}
        for record in old.records(topics):
            raw, typename = record.raw, old.topics[record.topic]
            if ros1:
                message = released_types(stored).deserialize_cdr(raw, typename)
                message.header.seq = 0
                raw = store.serialize_ros1(message, typename)
            writer.write(connections[record.topic], record.time_ns, raw)
    if "without" in kind:
        with closing(sqlite3.connect(next(path.glob("*.db3")))) as database:
            database.executescript(
                "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3"
            )

    assert described(read(path)) == described(read(old.path))


def test_an_old_bags_points_are_the_same_named_points(stored):
    runs = find_tracks(open_recording(stored / "topics.mcap").frames())

    assert [run.track.layout.modality for run in runs] == ["body", "face"]
    for run in runs:
        np.testing.assert_allclose(
            run.clip.positions, clip(stored, run.track.layout.modality).positions, atol=1e-5
        )


def test_an_old_bags_segments_and_emotions_can_be_read(stored):
    bag = Bag(stored / "topics.mcap")

    def messages(topic):
        return [bag.decoder(topic)(record.raw) for record in bag.records([topic])]

    assert [message.label for message in messages("/emotion")] == expected(stored, "labels")
    assert any(segments_from_message(message).segments for message in messages("/segments"))
