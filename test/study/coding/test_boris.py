import gzip
import json

import openpyxl
import pytest

from emotion_perception.errors import InputError
from emotion_perception.pipeline.results import Event
from emotion_perception.study.coding.exporting import episodes, write_episodes
from emotion_perception.study.coding.importing import read_annotations, write_as_manifest

S = 10**9

# Two videos of 100 s in turn, and a time offset of 10 s.
EXPECTED = [
    ("a.mp4", 2.5, 4.0, "joy", "Anna"),
    ("a.mp4", 95.0, 100.0, "sad", ""),
    ("b.mp4", 0.0, 5.0, "sad", ""),
]
EVENTS = [
    [12.5, "Anna", "joy", "", ""],
    [13, "Anna", "nod", "", ""],
    [14, "Anna", "joy", "", ""],
    [105, "", "sad", "", ""],
    [115, "", "sad", "", ""],
]
SOURCE = "one,player #1:a.mp4;b.mp4|player #2:side.mp4,10.0,100.000;100.000|200.000,25;25|25,rest"
TABLE = f"""\
Observation id,Source,Time offset (s),Media duration (s),FPS (frame/s),condition,Subject,Behavior,Start (s),Stop (s)
{SOURCE},Anna,joy,12.500,14.000
{SOURCE},Anna,nod,13.000,13.000
{SOURCE},No focal subject,sad,105.000,115.000
Total,,,,,,,,130.500,142.000
"""  # noqa: E501


def project(folder, events=EVENTS, states=("joy", "sad"), **more):
    ethogram = [{"code": code, "type": "State event"} for code in states]
    observation = {
        "type": "MEDIA",
        "file": {"1": ["a.mp4", "b.mp4"], "2": ["side.mp4"]},
        "media_info": {"length": {"a.mp4": 100, "b.mp4": 100}},
        "time offset": 10,
        "independent_variables": {"condition": "rest"},
        "events": events,
    }
    stored = {
        "behaviors_conf": dict(enumerate([*ethogram, {"code": "nod", "type": "Point event"}])),
        "observations": {"one": observation | more},
    }
    (folder / "study.boris").write_text(json.dumps(stored))
    return folder / "study.boris"


def spans(path):
    return [(*a.media, a.start_s, a.end_s, a.label, a.person) for a in read_annotations(path)]


def test_a_project_and_its_export_give_each_videos_own_times(tmp_path, caplog):
    plain, packed, table = project(tmp_path), tmp_path / "a.boris.gz", tmp_path / "events.csv"
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    table.write_text(TABLE)

    assert spans(plain) == spans(packed) == spans(table) == EXPECTED
    assert {a.columns["condition"] for p in (plain, table) for a in read_annotations(p)} == {"rest"}
    assert "left out 1 point events" in caplog.text


def test_times_that_count_from_the_videos_date_are_read_too(tmp_path):
    info = {"length": {"a.mp4": 100, "b.mp4": 100}}
    info["media_creation_time"] = {"a.mp4": 1e9, "b.mp4": 2e9}
    events = [[2e9 + time_s, "", "sad", "", ""] for time_s in (11, 12)]

    path = project(tmp_path, events, media_info=info, media_creation_date_as_offset=True)

    assert spans(path) == [("b.mp4", 1.0, 2.0, "sad", "")]


def test_a_state_with_a_missing_stop_gives_no_spans_between_the_true_ones(tmp_path, caplog):
    path = project(tmp_path, [[11, "Anna", "joy", "", ""], *EVENTS])

    assert spans(path) == EXPECTED[1:]
    assert "'joy' by 'Anna': one has no stop" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.boris", "[1]", "not a BORIS project"),
        ("a.boris.gz", "{}", "Not a gzipped file"),
        ("a.csv", "Time,Subject,Behavior,Status\n1,a,b,START\n", "aggregated events"),
        ("a.csv", TABLE.replace("14.000", "NA"), "line 2: an event needs a start, and a stop"),
        ("a.csv", "Media file,Behavior,Start (s),Stop (s)\na,s,1,2\nb,s,8,9\n", "give the project"),
        ("a.csv", TABLE.replace("10.0,", "n/a,"), r"line 2: Time offset \(s\) must be a number"),
        ("a.xlsx", "", "as CSV or TSV"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused_with_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)

    with pytest.raises(InputError, match=cause):
        read_annotations(tmp_path / name)


def test_episodes_go_out_as_boris_imports_them_and_come_back_with_their_ids(tmp_path):
    happened = [(0, "entered", ""), (1, "emotion_started", "=1+1"), (2, "emotion_ended", "=1+1")]
    events = [Event((5 + t) * S, "", "0", *what) for t, *what in [*happened, (3, "left", "")]]

    write_episodes(tmp_path / "out.xlsx", events, 5 * S, None)

    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx", data_only=True).active.values
    assert header == ("time", "subject", "code", "modifier", "comment")
    codes = ["in view", "=1+1", "=1+1", "in view"]
    assert [row[:3] for row in rows] == [(t, "person 0", code) for t, code in enumerate(codes)]

    (tmp_path / "a.mp4").touch()
    imported = [[t, subject, code, "", comment] for t, subject, code, _, comment in rows]
    path = project(tmp_path, imported, codes, **{"time offset": 0})
    write_as_manifest([path], tmp_path / "m.csv")
    assert (tmp_path / "m.csv").read_text().splitlines() == [
        "path,label,person,start,end,person_id,observation,condition",
        "a.mp4,'=1+1,,1.0,2.0,0,one,rest",
    ]


def test_labels_are_chosen_by_any_usual_word_for_them(tmp_path):
    (tmp_path / "a.mp4").touch()

    assert write_as_manifest([project(tmp_path)], tmp_path / "m.csv", labels=["Happy"]) == 1


def test_a_recording_whose_time_starts_again_has_no_timeline():
    visit = [Event(10 * S, "", "a", "entered"), Event(20 * S, "", "a", "left")]

    with pytest.raises(InputError, match="time starts again"):
        episodes(visit * 2, 10 * S)
