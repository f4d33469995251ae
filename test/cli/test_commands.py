import csv
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import acting
import pytest

from emotion_perception.cli.main import main
from emotion_perception.recordings import write_recording

COMMAND = [sys.executable, "-m", "emotion_perception.cli"]


@pytest.fixture
def cli(capsys):
    """Run the command here. Returns its JSON lines; `cli.errors` is its standard error."""

    def cli(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        out, cli.errors = capsys.readouterr()
        return [json.loads(line, parse_constant=pytest.fail) for line in out.splitlines()]

    return cli


@pytest.fixture
def take(tmp_path):
    write_recording(
        tmp_path / "take.csv", acting.acted("body", "happy", start_s=100, noise_m=0.003)
    )
    return tmp_path / "take.csv"


def test_info_describes_recordings_and_models(cli, take, face_model):
    (recording,) = cli("info", take)
    assert recording["duration"] == pytest.approx(119 / 30)
    assert recording["body"] == {
        **{"frames": 120, "fps": 30, "layouts": ["kinect_v2"], "spaces": ["metric"]},
        **{"people": 1, "ids": ["a"]},
    }
    (model,) = cli("info", face_model)
    assert (model["method"], model["modality"], len(model["points"])) == ("sss_knn", "face", 18)
    assert cli("info", "demo")[0]["format"] == "generated"


def test_segment_counts_seconds_from_the_first_frame(cli, take):
    found = cli("segment", take, "--set", "preset=paper")
    assert found == [
        {"person_id": "a", "start": pytest.approx(0, abs=0.2), "end": pytest.approx(4, abs=0.2)}
    ]


def test_annotate_gives_the_same_from_every_format_that_convert_writes(cli, take, body_model):
    expected = cli("annotate", take, "--body-model", body_model)
    assert "happy" in {record["label"] for record in expected}
    assert list(expected[0])[:9] == [
        *("start", "end", "person_id", "source", "label", "confidence", "probabilities"),
        *("valence", "arousal"),
    ]
    for name in ("copy.csv", "copy.mcap", "copy.db3", "copy.bag", "folder"):
        cli("convert", take, take.with_name(name))
        assert cli("annotate", take.with_name(name), "--body-model", body_model) == expected


def test_one_bad_input_is_reported_and_costs_none_of_the_others(cli, take, tmp_path):
    alone = cli("annotate", take)
    inputs = (take, tmp_path / "absent.csv", take)
    assert (
        cli("annotate", *inputs, status=1)
        == [{"path": str(take), **record} for record in alone] * 2
    )
    assert "absent.csv: no such file" in cli.errors
    cli("annotate", *inputs, "-o", tmp_path / "all.csv", status=1)
    with (tmp_path / "all.csv").open(encoding="utf-8-sig") as file:
        assert [row["label"] for row in csv.DictReader(file)] == [r["label"] for r in alone] * 2


def test_train_classify_and_evaluate_work_together(cli, face_study, tmp_path):
    model = tmp_path / "faces.npz"
    (summary,) = cli("train", face_study, "--method", "sss_knn", "--set", "k=1", "-o", model)
    assert (summary["split"], summary["accuracy"]) == ("person", 1)
    rows = cli("classify", face_study, "--model", model)
    assert [row["label"] for row in rows] == [row["path"].split("-")[1] for row in rows]
    assert [row["path"] for row in rows[:2]] == ["p1-angry-0.csv", "p1-happy-0.csv"]
    assert cli("evaluate", face_study, "--model", model)[0]["balanced_accuracy"] == pytest.approx(1)


def test_classify_keeps_a_row_in_which_nobody_is_found(cli, take):
    take.with_name("rows.csv").write_text("path,start,end\ntake.csv,50,60\ntake.csv,0,3\n")
    nobody, somebody = cli("classify", take.with_name("rows.csv"))
    assert nobody["probabilities"] == {}
    assert sum(somebody["probabilities"].values()) == pytest.approx(1)


def test_a_sweep_prints_one_result_for_each_of_the_papers_settings(cli, body_study):
    results = cli(
        "evaluate", body_study, "--method", "dtw_svm", "--sweep", "--set", "preset=paper", "-j", 1
    )
    assert [len(result["settings"]["groups"]) for result in results] == [1, 1, 1, 1, 3, 4] + [
        1
    ] * 34
    assert results[5]["accuracy"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("info {folder}/absent.bvh", "absent.bvh: no such file"),
        ("annotate {take} --body-model {take}", "not a model"),
        ("annotate {take} --body-model {face_model}", "a face model"),
        ("annotate {take} --body-model none", "whose model is none"),
        ("annotate {take} --set speed=3", "no setting is named 'speed'"),
        ("annotate {take} --set min_confidence=7", "from -1 to 1"),
        ("annotate {take} {take} -o {folder}/out.mcap", "several inputs"),
        ("annotate {take} -o {take} --overwrite", "reads or writes it already"),
        ("convert {take} {folder}/out.xlsx", "end its name with"),
        ("segment {take} --fps fast", "fps must be a number"),
        ("segment {faces}/p1-sad-0.csv", "no bodies"),
        ("train {take} --method dtw_svm -o {folder}/m.npz", "column named path"),
        ("train {study} --method dtw_svm -o {take}", "exists"),
        ("classify {study} --model {face_model}", "shows no face"),
        ("classify {study} --modality face", "no face is found"),
        ("evaluate {study} --method dtw_svm --closed-set", "goes with --model"),
        ("evaluate {study} --split clip", "go with --method"),
        ("evaluate {study} --method dtw_svm --split frame", "use --split clip"),
    ],
)
def test_a_mistake_gets_one_message(
    cli, take, body_study, face_study, face_model, arguments, cause
):
    before = take.read_bytes()
    places = {"take": take, "folder": take.parent, "study": body_study, "faces": face_study.parent}
    assert cli(*arguments.format(face_model=face_model, **places).split(), status=1) == []
    assert cause in cli.errors
    assert cli.errors.count("\n") == 1
    assert (take.read_bytes(), list(take.parent.iterdir())) == (before, [take])


def test_a_terminal_gets_a_table_in_which_ids_stay_text(tmp_path):
    write_recording(tmp_path / "take.mcap", acting.acted("body", "happy", person_id="\x1b[2J"))
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, "segment", tmp_path / "take.mcap"], stdout=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert shown.split()[:4] == ["person_id", "start", "end", r"'\x1b[2J'"]


def test_a_closed_pipe_ends_it_quietly():
    with subprocess.Popen(
        [*COMMAND, "info", "default"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.close()
        assert run.stderr.read() == b""
    assert run.returncode == 141


@pytest.mark.parametrize("bag", [False, True])
def test_help_and_info_load_no_heavy_library(take, bag):
    take = Path(__file__).parents[1] / "frozen/v2/topics.mcap" if bag else take
    code = "import sys, emotion_perception.cli.main as m; m.main(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, "info", take], text=True).split()
    assert "numpy" in loaded
    assert not {"numba", "sklearn", "scipy", "rclpy"} & set(loaded)
