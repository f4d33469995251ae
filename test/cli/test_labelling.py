import json
import subprocess
import sys

import acting
import numpy as np
import pytest

from emotion_perception.cli.main import main
from emotion_perception.limits import MAX_LABELLED_ROWS
from emotion_perception.pages import writing
from emotion_perception.points.frames import RATE_HZ
from emotion_perception.recordings import write_recording
from emotion_perception.study.dataset import load_dataset
from emotion_perception.study.manifest import read_manifest


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in a folder that holds take.csv. `run.errors` is its standard error."""
    monkeypatch.chdir(tmp_path)
    write_recording("take.csv", moving())

    def run(command, status=0):
        assert main(command.split()) == status
        out, run.errors = capsys.readouterr()
        return list(map(json.loads, out.splitlines()))

    return run


def moving(emotion="happy", **options):
    return acting.acted("body", emotion, start_s=100, noise_m=0.003, **options)


def test_the_manifest_names_the_very_frames_that_the_segmenter_found(run):
    found = run("segment take.csv")
    (summary,) = run("segment take.csv ./take.csv -o study/m.csv --person =1+1")
    takes = load_dataset("study/m.csv").takes
    assert summary["rows"] == len(found) > 0
    for take, movement in zip(takes, found, strict=True):
        row = take.row
        assert (row.text, row.label, row.person, row.person_id) == ("../take.csv", "", "=1+1", "")
        assert row.start_s == pytest.approx(movement["start"], abs=0.001)
        frames = round((movement["end"] - movement["start"]) * RATE_HZ) + 1
        assert len(take.clips["body"].positions) == frames


def test_the_manifest_carries_the_rate_and_whom_to_follow(run):
    np.save("a.npy", [frame.people[0].positions * (-1, -1, 1) for frame in moving(fps=20)])
    write_recording("two.csv", acting.merged(moving(), moving("angry", person_id="-b")))
    run("segment a.npy two.csv --fps 20 -o m.csv")
    takes = load_dataset("m.csv").takes
    assert all(take.clips and take.row.fps == 20 for take in takes)
    assert {(take.row.text, take.row.person_id) for take in takes} == {
        *(("a.npy", ""), ("two.csv", "a"), ("two.csv", "-b"))
    }
    run("segment a.npy --fps 20 --units m -o other.csv")
    assert "does not hold --units" in run.errors


def test_one_bad_recording_costs_none_of_the_others(run):
    write_recording("loop.mcap", moving() * 2)
    alone = run("segment take.csv")
    assert run("segment absent.csv take.csv", 1) == [{"path": "take.csv"} | each for each in alone]
    run("segment loop.mcap take.csv -o m.csv", 1)
    assert "loop.mcap: its time jumps back" in run.errors
    assert [row.text for row in read_manifest("m.csv")] == ["take.csv"] * len(alone)


def test_merge_prints_the_agreement(run, tmp_path):
    for name, label in (("a", "joy"), ("b", "happy"), ("c", "sad")):
        (tmp_path / f"{name}.csv").write_text(f"path,label\ntake.csv,{label}\n")
    (report,) = run("merge a.csv b.csv c.csv --min-agree 2 -o m.csv")
    assert (report["kept"], report["agreement"]) == (1, 0)
    assert read_manifest("m.csv")[0].label == "happy"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("segment absent.csv -o old.csv", "old.csv exists"),
        ("label absent.csv -o old.html", "old.html exists"),
        ("merge absent.csv take.csv -o old.csv", "old.csv exists"),
        ("evaluate absent.csv --report old.html", "old.html exists"),
        ("annotate absent.csv --report old.html", "old.html exists"),
        ("annotate absent.csv -o old.csv --report new.html", "old.csv exists"),
        ("annotate absent.csv --report new.html", "no such file"),
        ("annotate take.csv --report take.csv --overwrite", "with .html"),
        ("segment take.csv -o take.csv --overwrite", "one of the recordings"),
        ("segment take.csv -o m.jsonl", "with .csv"),
        ("segment take.csv --person p1", "goes with -o"),
        ("segment still.csv -o m.csv", "no movement to list"),
        ("merge old.csv ./old.csv -o m.csv", "each named once"),
        ("label long.csv -o new.html", "split it"),
        ("label old.csv -o new.html", "no person is found"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(run, tmp_path, command, cause):
    write_recording("still.csv", moving(seconds=0.5))
    (tmp_path / "old.csv").write_text("path\nabsent.csv\n")
    (tmp_path / "old.html").write_text("mine")
    (tmp_path / "long.csv").write_text("path\n" + "absent.csv\n" * (MAX_LABELLED_ROWS + 1))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(command, 1) == []
    assert cause in run.errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_page_too_large_for_a_browser_costs_no_other_output(run, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MAX_PAGE_BYTES", 1000)
    assert run("annotate take.csv --report new.html", 1) == run("annotate take.csv")
    assert not (tmp_path / "new.html").exists()


def test_help_waits_for_no_heavy_library():
    code = "import sys, emotion_perception.cli.main as m; m.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "sklearn"} & set(loaded)
