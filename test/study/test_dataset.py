import acting
import numpy as np
import pytest

from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.recordings import write_recording
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import load_dataset


@pytest.fixture
def load(tmp_path):
    def load(frames, *lines):
        write_recording(tmp_path / "take.mcap", frames)
        (tmp_path / "manifest.csv").write_text("\n".join(lines))
        return load_dataset(tmp_path / "manifest.csv").takes

    return load


def test_start_and_end_count_from_the_first_frame(load, caplog):
    frames = acting.acted("face", "happy", start_s=1e9)
    whole, part, beyond = load(
        frames, "path,start,end", "take.mcap,,", "take.mcap,1,2", "take.mcap,9,10"
    )
    np.testing.assert_array_equal(
        part.clips["face"].positions, whole.clips["face"].positions[15:31]
    )
    assert (beyond.clips, beyond.error) == ({}, "")
    assert "line 4 (take.mcap): the recording ends at 4.0 s, before its start" in caplog.text


def test_of_two_people_the_row_must_name_one(load):
    frames = acting.merged(*(acting.acted("body", act, person_id=act) for act in ("happy", "sad")))
    lines = ("take.mcap,,", "take.mcap,sad,", "take.mcap,someone,sad", "take.mcap,,happy")
    unnamed, by_person, by_id, other = load(frames, "path,person,person_id", *lines)
    assert "several people are in view (happy, sad)" in unnamed.error
    np.testing.assert_array_equal(by_person.clips["body"].positions, by_id.clips["body"].positions)
    assert not np.allclose(
        by_id.clips["body"].positions[:, :20], other.clips["body"].positions[:, :20]
    )


def test_a_passer_by_does_not_take_the_row(load):
    frames = acting.merged(
        acting.acted("body", "happy"), acting.acted("body", "sad", 1, person_id="b")
    )
    takes = load(frames, "path,person", "take.mcap,", "take.mcap,b")
    assert [len(take.clips["body"].positions) for take in takes] == [59, 59]


def test_one_persons_body_is_not_put_with_anothers_face(load):
    frames = acting.merged(acting.acted("body", "sad"), acting.acted("face", "sad", person_id="b"))
    named, unnamed = load(frames, "path,person", "take.mcap,a", "take.mcap,")
    assert list(named.clips) == ["body"]
    assert "several people" in unnamed.error


def test_someone_whom_the_tracker_renames_is_followed(load):
    frames = [
        f for i in range(3) for f in acting.acted("face", "sad", 1, start_s=i, person_id=str(i))
    ]
    (take,) = load(frames, "path", "take.mcap")
    assert len(take.clips["face"].positions) == 45


def test_letter_case_does_not_make_two_people_or_two_labels(load):
    lines = ("take.mcap,Smile,Anna", "take.mcap,smile,anna", "take.mcap,Unknown,ANNA")
    takes = load(acting.acted("face", "sad", 1), "path,label,person", *lines)
    assert [take.row.label for take in takes] == ["Smile", "Smile", "unknown"]
    assert {take.row.person for take in takes} == {"Anna"}


def test_an_accent_spelled_two_ways_does_not_make_two_people(load):
    lines = ("take.mcap,Zo\u00eb", "take.mcap,Zoe\u0308")
    takes = load(acting.acted("face", "sad", 1), "path,person", *lines)
    assert {take.row.person for take in takes} == {"Zo\u00eb"}


def test_a_glimpse_of_a_face_does_not_speak_for_a_whole_span(load):
    body, face = acting.acted("body", "sad"), acting.acted("face", "happy", 0.3)
    (take,) = load(acting.merged(body, face), "path", "take.mcap")
    assert (list(take.clips), take.coverage) == (["body"], 1)


def test_ten_seconds_of_a_person_give_a_result_however_long_the_recording(load):
    frames = acting.acted("face", "sad", 11, fps=5, start_s=0)
    frames += [Frame("face", tick * NS_PER_S // 5) for tick in range(55, 500)]
    (take,) = load(frames, "path", "take.mcap")
    assert (list(take.clips), take.coverage) == (["face"], 0.11)
    assert take.note == "its person is seen for only 11.0 of 100.0 s"


def test_a_bad_file_costs_only_its_own_row(load, caplog):
    missing, good = load(acting.acted("body", "sad"), "path", "absent.csv", "take.mcap")
    assert "absent.csv: no such file" in missing.error
    assert missing.error in caplog.text
    assert list(good.clips) == ["body"]


def test_worker_processes_load_the_same_clips_in_the_same_order(body_study):
    alone, spread = (load_dataset(body_study, batch=Batch(jobs)).takes for jobs in (1, 2))
    assert [take.row for take in alone] == [take.row for take in spread]
    for a, b in zip(alone, spread, strict=True):
        np.testing.assert_array_equal(a.clips["body"].positions, b.clips["body"].positions)
