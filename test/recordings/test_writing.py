import csv
import json

import pytest
from recording_samples import STEP_NS, TODAY_NS, described, emotion, read, varied_frames

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame
from emotion_perception.recordings import open_recording, write_emotions, write_recording

NAMES = ["a.csv", "a.mcap", "a.db3", "a.bag", "folder"]

RECORD = {
    **{"start": 1.5, "end": 2.0, "person_id": "+7", "source": "fused", "label": "=1+1"},
    **{"confidence": 0.75, "probabilities": {"=1+1": 0.75, "sad": 0.25}},
    **{"valence": None, "arousal": -0.5, "tracked": True},
}


@pytest.mark.parametrize("start_ns", [0, TODAY_NS])
@pytest.mark.parametrize("name", NAMES)
def test_a_recording_reads_back_unchanged(tmp_path, name, start_ns):
    write_recording(tmp_path / name, varied_frames(start_ns))
    assert open_recording(tmp_path / name).modalities == ("body", "face")
    assert described(read(tmp_path / name)) == described(varied_frames(start_ns))
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", NAMES)
def test_stamps_that_repeat_or_start_again_keep_their_order(tmp_path, name):
    stamps = [0, STEP_NS, STEP_NS, STEP_NS - 5, 3 * 10**9] * 2
    write_recording(tmp_path / name, [Frame("body", stamp) for stamp in stamps])
    assert [frame.stamp_ns for frame in read(tmp_path / name)] == stamps


@pytest.mark.parametrize("name", NAMES)
def test_an_interrupted_write_keeps_the_old_recording(tmp_path, name):
    def interrupted():
        yield from varied_frames()
        raise KeyboardInterrupt

    write_recording(tmp_path / name, [Frame("body", 1)])
    with pytest.raises(KeyboardInterrupt):
        write_recording(tmp_path / name, interrupted(), overwrite=True)
    assert [frame.stamp_ns for frame in read(tmp_path / name)] == [1]
    write_recording(tmp_path / name, [Frame("body", 2)], overwrite=True)
    assert [frame.stamp_ns for frame in read(tmp_path / name)] == [2]
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_a_points_csv_is_in_the_sensors_axes_and_holds_no_formula(tmp_path):
    frame = varied_frames()[0]
    write_recording(tmp_path / "a.csv", [frame])
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert (row["time"], row["person"]) == ("1790000000.123456789", "'=1+1")
    assert float(row["SpineBase_y"]) == pytest.approx(-frame.people[0].positions[0, 1])


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv \.mcap"):
        write_recording(tmp_path / "a.xlsx", [])


def test_emotions_as_json_lines(tmp_path):
    write_emotions(tmp_path / "a.jsonl", [emotion()], TODAY_NS - 2 * 10**9)
    record = json.loads((tmp_path / "a.jsonl").read_text())
    assert list(record.items())[: len(RECORD)] == list(RECORD.items())
    assert (record["stamp"], record["distance_m"]) == (TODAY_NS / 1e9, None)


def test_emotions_as_csv_keep_text_as_text(tmp_path):
    write_emotions(tmp_path / "a.csv", [emotion()], TODAY_NS - 2 * 10**9)
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert list(row)[: len(RECORD)] == list(RECORD)
    assert (row["label"], row["person_id"]) == ("'=1+1", "'+7")
    assert (row["valence"], row["arousal"]) == ("", "-0.5")
    assert json.loads(row["probabilities"]) == RECORD["probabilities"]


def test_mcaps_own_reader_decodes_a_bag_of_emotions_at_their_stamps(tmp_path):
    from mcap.reader import make_reader
    from mcap_ros2.decoder import DecoderFactory

    write_emotions(tmp_path / "a.mcap", [emotion()], TODAY_NS)
    with (tmp_path / "a.mcap").open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        ((_, channel, record, message),) = reader.iter_decoded_messages()
    assert (channel.topic, record.log_time) == ("/emotion", TODAY_NS)
    assert (message.header.stamp.nanosec, message.label) == (123_456_789, "=1+1")
