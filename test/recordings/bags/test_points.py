import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from mcap import writer as mcap
from mcap.reader import make_reader
from recording_samples import STEP_NS, TODAY_NS, described, emotion, read, varied_frames
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from emotion_perception.errors import InputError
from emotion_perception.messages import FRAME_TYPES
from emotion_perception.points.frames import Frame
from emotion_perception.recordings import open_recording, write_emotions, write_recording
from emotion_perception.recordings.bags.types import message_builder, typestore


def record(path, messages, compression=CompressionMode.NONE, plugin=StoragePlugin.MCAP):
    """Record (topic, receipt time, frame or raw bytes) as `ros2 bag record` would."""
    store, builder, connections = typestore(False), message_builder(False), {}
    writer = Writer(path, version=9, storage_plugin=plugin)
    writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for topic, time_ns, frame in messages:
            typename = FRAME_TYPES["face" if topic.endswith("faces") else "body"]
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, typename, typestore=store)
            is_raw = isinstance(frame, bytes)
            raw = frame if is_raw else store.serialize_cdr(builder.frame(frame), typename)
            writer.write(connections[topic], time_ns, raw)
    return path


def on_topics(frames, late="", delay_ns=0):
    names = {"body": "/robot/bodies", "face": "/robot/faces"}
    timed = [(names[f.modality], f.stamp_ns + delay_ns * (f.modality == late), f) for f in frames]
    return sorted(timed, key=lambda message: message[1])


@pytest.mark.parametrize("late", ["body", "face"])
def test_a_delayed_topic_is_put_back_in_order(tmp_path, late):
    frames = varied_frames(count=30)
    path = record(tmp_path / "bag", on_topics(frames, late, 400_000_000))
    assert open_recording(path).modalities == ("body", "face")
    assert described(read(path)) == described(frames)


def test_missing_stamps_take_the_bags_time(tmp_path):
    times = [TODAY_NS, TODAY_NS + STEP_NS]
    path = record(tmp_path / "bag", [("/bodies", time, Frame("body", 0)) for time in times])
    assert [frame.stamp_ns for frame in read(path)] == times


@pytest.mark.parametrize("numbered", [False, True])
def test_a_recorded_replay_keeps_its_first_stamp_of_zero_and_loses_its_numbers(tmp_path, numbered):
    frames = [Frame("body", index * STEP_NS) for index in range(3)]
    messages = [
        ("/bodies", TODAY_NS + index, replace(frame, sequence=numbered * (index + 1)))
        for index, frame in enumerate(frames)
    ]
    assert described(read(record(tmp_path / "bag", messages))) == described(frames)


def test_several_robots_are_not_mixed(tmp_path):
    messages = [("/a/bodies", 1, Frame("body", 1)), ("/b/faces", 2, Frame("face", 2))]
    path = record(tmp_path / "bag", [*messages, ("/b/bodies", 3, Frame("body", 3))])
    with pytest.raises(InputError, match="--namespace /a"):
        read(path)
    assert [frame.stamp_ns for frame in read(path, namespace="b")] == [2, 3]
    assert [frame.stamp_ns for frame in read(path, namespace="/a,/b/faces")] == [1, 2]


def test_a_bad_message_is_skipped_with_a_warning(tmp_path, caplog):
    path = record(tmp_path / "bag", [("/bodies", 1, b"junk"), ("/bodies", 2, Frame("body", 2))])
    assert [frame.stamp_ns for frame in read(path)] == [2]
    assert "skipped 1 bad" in caplog.text


def test_a_malformed_person_in_every_message_silences_nobody_else(tmp_path, caplog):
    frame = varied_frames()[2]
    message = message_builder(False).frame(frame)
    message.people[0].layout = "kinect_v9"
    raw = bytes(typestore(False).serialize_cdr(message, FRAME_TYPES["body"]))
    path = record(tmp_path / "bag", [("/bodies", 1, raw), ("/bodies", 2, raw)])
    assert described(read(path)) == described([replace(frame, people=frame.people[1:])] * 2)
    assert "skipped 2 bad" in caplog.text
    assert "kinect_v9" in caplog.text


def test_a_bag_without_our_topics_lists_its_own(tmp_path):
    write_emotions(tmp_path / "a.mcap", [emotion()], 0)
    with pytest.raises(InputError, match=r"/emotion \(emotion_perception/msg/Emotion\)"):
        read(tmp_path / "a.mcap")


def cut(file, share):
    content = file.read_bytes()
    file.write_bytes(content[: int(len(content) * share)])


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "folder"])
def test_a_bag_cut_short_gives_what_is_there(tmp_path, caplog, name):
    frames, path = varied_frames(count=200), tmp_path / name
    write_recording(path, frames)
    if path.is_dir():
        (path / "metadata.yaml").unlink()
    cut(next(path.glob("*.mcap")) if path.is_dir() else path, 0.6)
    found = read(path)
    assert 0.4 < len(found) / len(frames) < 0.7
    assert described(found) == described(frames[: len(found)])
    assert "cut short" in caplog.text


def zero(file, share, size=8192):
    content = bytearray(file.read_bytes())
    start = int(len(content) * share)
    content[start : start + size] = bytes(size)
    file.write_bytes(content)


def assert_a_sound_part(found, frames, lost_at_most):
    whole = set(map(repr, described(frames)))
    assert set(map(repr, described(found))) <= whole
    assert 0 < len(frames) - len(found) <= lost_at_most


@pytest.mark.parametrize("share", [0.02, 0.25, 0.5, 0.8])
@pytest.mark.parametrize("name", ["a.mcap", "a.bag", "a.db3"])
def test_zeroed_bytes_cost_only_the_messages_there_and_are_reported(tmp_path, caplog, name, share):
    frames, path = varied_frames(count=1200), tmp_path / name
    write_recording(path, frames)
    zero(path, share)

    found = read(path)

    assert_a_sound_part(found, frames, 60)
    assert f"Read {len(found)} messages" in caplog.text
    assert "damaged" in caplog.text
    if name != "a.db3":
        assert f"lost at least {len(frames) - len(found)}" in caplog.text


@pytest.mark.parametrize("ros1", [False, True])
def test_damage_anywhere_never_changes_a_frame_or_passes_in_silence(tmp_path, caplog, ros1):
    frames, path = varied_frames(count=60), tmp_path / ("a.bag" if ros1 else "a.mcap")
    write_recording(path, frames)
    content = path.read_bytes()
    for share in np.linspace(0.01, 0.9, 40):
        path.write_bytes(content)
        zero(path, share, 3000)
        caplog.clear()
        if len(found := read(path)) < len(frames):
            assert_a_sound_part(found, frames, 20)
            assert "damaged" in caplog.text


@pytest.mark.parametrize("compression", ["NONE", "LZ4", "ZSTD"])
@pytest.mark.parametrize("chunking", [False, True])
def test_mcaps_own_writer_is_read_in_order_of_time(tmp_path, caplog, compression, chunking):
    frames, builder = varied_frames(count=200)[:-2], message_builder(False)
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = mcap.Writer(file, 20_000, mcap.CompressionType[compression], use_chunking=chunking)
        writer.start("ros2")
        for modality, typename in FRAME_TYPES.items():
            schema = writer.register_schema(typename, "ros2msg", b"")
            channel = writer.register_channel(f"/{modality}", "cdr", schema)
            for frame in (frame for frame in frames if frame.modality == modality):
                raw = typestore(False).serialize_cdr(builder.frame(frame), typename)
                writer.add_message(channel, frame.stamp_ns, bytes(raw), 0)
        writer.finish()
    assert described(read(tmp_path / "a.mcap")) == described(frames)
    assert not caplog.text

    if chunking:  # Too few bytes to break a record: only the checksum tells.
        with (tmp_path / "a.mcap").open("r+b") as file:
            file.seek(make_reader(file).get_summary().chunk_indexes[3].chunk_start_offset + 400)
            file.write(bytes(8))
        assert_a_sound_part(read(tmp_path / "a.mcap"), frames, 40)
        assert "damaged" in caplog.text


@pytest.mark.parametrize("plugin", list(StoragePlugin))
@pytest.mark.parametrize("mode", [CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_compressed_bag_opens_by_its_folder_and_by_its_file(tmp_path, mode, plugin):
    folder = record(tmp_path / "bag", on_topics(varied_frames()), mode, plugin)
    (file,) = folder.glob("bag*")
    assert described(read(file)) == described(read(folder)) == described(varied_frames())


@pytest.mark.parametrize("name", ["a_{}.mcap", "a_{}.db3", "a_2024-01-01-10-00-{0:02}_{0}.bag"])
def test_a_split_bag_is_read_in_order_and_a_missing_part_is_named(tmp_path, caplog, name):
    frames = varied_frames(count=12)[:-2]
    for part in range(12):
        write_recording(tmp_path / name.format(part), frames[2 * part : 2 * part + 2])
    assert described(read(tmp_path)) == described(frames)
    assert not caplog.text

    (tmp_path / name.format(3)).unlink()
    assert described(read(tmp_path)) == described(frames[:6] + frames[8:])
    assert "lacks 1 of its parts" in caplog.text


def test_one_part_of_a_split_bag_says_that_there_are_more(tmp_path, caplog):
    write_recording(tmp_path / "a_0.db3", varied_frames())
    listing = "rosbag2_bagfile_information: {relative_file_paths: [a/a_0.db3, a/a_1.db3]}"
    (tmp_path / "metadata.yaml").write_text(listing)
    assert described(read(tmp_path / "a_0.db3")) == described(read(tmp_path))
    assert "one of 2 parts" in caplog.text
    assert "lacks some of its parts: a_1.db3" in caplog.text


@pytest.mark.parametrize("folder", ["take #1", "what?", "100%25", os.fsdecode(b"caf\xe9")])
@pytest.mark.parametrize("name", ["a.db3", "a.mcap", "a.bag", "a"])
def test_any_folder_name_works_and_nothing_lands_outside(tmp_path, folder, name):
    write_recording(tmp_path / folder / name, varied_frames())
    assert described(read(tmp_path / folder / name)) == described(varied_frames())
    assert [path.name for path in tmp_path.iterdir()] == [folder]


def test_a_compressed_bag_cut_short_gives_its_whole_chunks(tmp_path):
    frames = varied_frames(count=1500)
    path = record(tmp_path / "bag", on_topics(frames), CompressionMode.STORAGE)
    cut(path / "bag.mcap", 0.9)
    assert len(frames) / 2 < len(read(path)) < len(frames)


def test_messages_that_a_crash_left_in_sqlites_log_are_read(tmp_path):
    write_recording(tmp_path / "live.db3", [Frame("body", 5)])
    with closing(sqlite3.connect(tmp_path / "live.db3", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("INSERT INTO messages SELECT 2, topic_id, 6, data FROM messages")
        for suffix in ("db3", "db3-wal"):
            shutil.copy(tmp_path / f"live.{suffix}", tmp_path / f"crashed.{suffix}")
    assert len(read(tmp_path / "crashed.db3")) == 2
