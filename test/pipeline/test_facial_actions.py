import csv

import acting
import numpy as np
import pytest

from emotion_perception import annotate, open_recording
from emotion_perception.cli.main import main
from emotion_perception.pipeline.facial_actions import ACTION_UNITS, facial_actions
from emotion_perception.points import puppet
from emotion_perception.points.layouts import LAYOUTS
from emotion_perception.points.names import FACE_POINTS
from emotion_perception.points.naming import named_points
from emotion_perception.recordings import write_recording


@pytest.mark.parametrize(
    "layout",
    [each for each in LAYOUTS.values() if each.modality == "face"],
    ids=lambda each: each.name,
)
@pytest.mark.parametrize(
    ("pose", "raised"),
    [
        ("smile", {"smile"}),
        ("brow_raise", {"inner_brow_raise", "outer_brow_raise"}),
        ("gape", {"lips_part"}),
    ],
)
def test_each_action_is_found_alone_in_any_layout_size_and_turn(layout, pose, raised):
    face = 1000 * puppet.placed(puppet.face(**{pose: 1}), (0.3, 0, 1), turn_deg=35)

    found = facial_actions(named_points(acting.person(face, "face", layout=layout)))

    assert {name for name, strength in found.items() if strength > 0.7} == raised
    assert [found[name] for name in raised] == pytest.approx([1] * len(raised), abs=0.01)


def test_an_action_whose_points_are_missing_is_not_guessed():
    face = puppet.face(gape=1)
    face[[FACE_POINTS.index(name) for name in ("lip_lower_inner", "lip_lower")]] = np.nan

    assert [name for name, each in facial_actions(face).items() if np.isnan(each)] == ["lips_part"]


def test_rows_have_the_actions_on_request_and_only_while_the_face_is_seen(tmp_path):
    faces = acting.frames(lambda time_s: puppet.face(smile=time_s), 1.0, "face")
    write_recording(tmp_path / "a.mcap", acting.merged(faces, acting.acted("body", "happy", 3)))

    rows = annotate(tmp_path / "a.mcap", actions=True)
    main(["annotate", str(tmp_path / "a.mcap"), "--actions", "-o", str(tmp_path / "a.csv")])

    seen, later = (
        [r for r in rows if low <= r["end"] < high] for low, high in ((0, 0.9), (1.2, 9))
    )
    assert [r["smile"] for r in seen] == pytest.approx([r["end"] for r in seen], abs=0.04)
    assert len(seen) > 3
    assert {row[name] for row in later for name in ACTION_UNITS} == {None}
    written = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert [row["smile"] and float(row["smile"]) for row in written] == [
        "" if row["smile"] is None else row["smile"] for row in rows
    ]
    assert "smile" not in annotate(tmp_path / "a.mcap")[0]


def test_an_actors_actions_follow_openfaces(data):
    paths = sorted((data / "face-ravdess").glob("*-01.csv"))
    frames = (frame for path in paths for frame in open_recording(path).frames())
    tables = (data / "face-ravdess-actions" / path.name for path in paths)

    ours = [facial_actions(named_points(frame.people[0])) for frame in frames]

    theirs = np.concatenate([np.genfromtxt(path, delimiter=",", names=True) for path in tables])
    for name, number in ACTION_UNITS.items():
        assert np.corrcoef([each[name] for each in ours], theirs[f"AU{number:02}_r"])[0, 1] > 0.7
