"""The tables as pandas reads them, with no options."""

import json
import subprocess
import sys

import acting
import pandas as pd
import pytest
import staging

from emotion_perception.cli.main import main
from emotion_perception.recordings import write_recording

COLUMNS = [f"p_{label}" for label in acting.LABELS]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in a folder that holds take.csv, and return its JSON lines."""
    monkeypatch.chdir(tmp_path)
    write_recording("take.csv", acting.acted("face", "happy"))

    def run(command, status=0):
        assert main(command.split()) == status
        out, run.errors = capsys.readouterr()
        return list(map(json.loads, out.splitlines()))

    return run


def test_annotate_has_a_column_for_each_label(run, face_model):
    run(f"annotate take.csv --face-model {face_model} --body-model none -o out.csv")
    table = pd.read_csv("out.csv")
    assert table.p_happy.tolist() == pytest.approx(
        [json.loads(p)["happy"] for p in table.probabilities]
    )
    assert table[COLUMNS].sum(axis=1).tolist() == pytest.approx([1] * len(table))


@pytest.mark.parametrize("command", ["classify --model", "summarize --face-model"])
def test_the_manifests_own_columns_are_carried_through(run, tmp_path, face_model, command):
    (tmp_path / "m.csv").write_text(
        "Path;start;end;label;coverage;gain;remark\n"
        "take.csv;00:01.5;3;Joy;full;-3,5;=1+1\ntake.csv;NA;NA;;;2;\n"
    )
    run(f"{command} {face_model} m.csv -o out.csv")
    table = pd.read_csv("out.csv")
    first, second = table.itertuples()
    assert (first.path, first.start, first.gain, first.remark) == ("take.csv", 1.5, -3.5, "'=1+1")
    assert (first.coverage, first.manifest_coverage) == (1, "full")
    assert table.get("manifest_label", table.label)[0] == "happy"
    assert first.p_happy > 0.5
    assert pd.isna([second.p_happy, second.coverage]).all()
    assert "probabilities" not in table


def test_the_predictions_give_the_printed_figures_again(run, body_study):
    (result,) = run(f"evaluate {body_study} --method dtw_svm -j 1 --predictions out.csv")
    table = pd.read_csv("out.csv")
    assert table[["path", "manifest_label", "person"]].values.tolist() == (
        pd.read_csv(body_study).values.tolist()
    )
    assert table.correct.mean() == result["accuracy"]
    assert (table.label != "unknown").mean() == result["named"]
    assert (table[COLUMNS].idxmax(axis=1) == "p_" + table.most_probable).all()
    assert "predictions" not in result


def test_chance_is_of_the_labels_that_the_model_chose_among(run, tmp_path, face_model):
    lines = "take.csv,happy,1,3\ntake.csv,sad,0,2\ntake.csv,sad,NA,NA\n"
    (tmp_path / "m.csv").write_text(f"path,label,start,end\n{lines}")
    (result,) = run(f"evaluate m.csv --model {face_model}")
    assert (result["chance"], result["count"]) == (1 / 3, 2)
    assert run(f"evaluate m.csv --model {face_model} --closed-set")[0]["chance"] == 1 / 2


def test_empty_cells_among_spans_are_said_to_mean_the_whole_recording(run, tmp_path):
    (tmp_path / "m.csv").write_text("path,start,end\ntake.csv,1,3\ntake.csv,,\n")
    run("classify m.csv")
    assert "line 3 (take.csv): it has no start or end" in run.errors


def test_info_lists_every_topic_of_a_bag(run, tmp_path):
    staging.write_trial(tmp_path / "trial", staging.smiling(seconds=1), [(0.2, "a"), (0.4, "b")])
    assert run("info trial")[0]["topics"] == {
        "/faces": {"type": "emotion_perception/msg/FaceVertices", "messages": 15},
        staging.TOPIC: {"type": "std_msgs/msg/String", "messages": 2},
    }


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("summarize m.csv -o m.csv --overwrite", "reads or writes it already"),
        ("classify m.csv -o m.csv --overwrite", "reads or writes it already"),
        ("summarize m.csv -o a.csv --events-from /x --curves a.csv", "reads or writes it already"),
        ("summarize m.csv --curves a.csv", "needs --events-from"),
        ("summarize m.csv -o a.xlsx", "with .csv or .jsonl"),
        ("summarize m.csv -o take.csv --overwrite", "absent.csv: no such file"),
        ("annotate take.csv --events-from /x", "goes with --report"),
        ("evaluate m.csv --method sss_knn --predictions take.csv", "exists"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(run, tmp_path, command, cause):
    (tmp_path / "m.csv").write_text("path\nabsent.csv\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(command, 1) == []
    assert cause in run.errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("verb", ["annotate demo", "evaluate {study} --model {model}"])
def test_a_page_is_written_though_the_pipe_closes(tmp_path, face_study, face_model, verb):
    arguments = verb.format(study=face_study, model=face_model).split()
    command = [sys.executable, "-um", "emotion_perception.cli", *arguments, "--report", "a.html"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path) as process:
        process.stdout.close()
    page = (tmp_path / "a.html").read_text()
    assert '"duration":15.967' in page or '"manifest.csv","model face.npz"' in page
