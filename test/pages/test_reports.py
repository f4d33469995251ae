import dataclasses
import json
import os

import acting
import pytest
from playwright.sync_api import expect
from statsmodels.stats.proportion import proportion_confint

from emotion_perception.recordings import write_recording


def cells(tab, name):
    return [row.locator("> *").all_inner_texts() for row in tab.locator(f"#{name} tbody tr").all()]


def percent(share):
    return f"{100 * share:.1f}%"


@pytest.fixture
def models(body_model, face_model):
    return "--body-model", body_model, "--face-model", face_model


def test_the_evaluation_shows_the_printed_figures(run, visit, body_study, body_model, tmp_path):
    folder = os.path.relpath(body_study.parent, tmp_path)
    rows = [f"{folder}/{line}" for line in body_study.read_text().splitlines()[1:]]
    rows[0] = rows[0].replace(",angry,", ",</script>,")
    rows[1] = rows[1].replace(",happy,p1", ",sad,<b>")
    (tmp_path / "m.csv").write_text("\n".join(["path,label,person", *rows, "absent.csv,sad,p1"]))
    page = tmp_path / "report.html"
    result = json.loads(
        run("evaluate", tmp_path / "m.csv", "--model", body_model, "--report", page, status=1)
    )
    tab = visit(page)
    expect(tab.locator("#protocol")).to_contain_text(result["note"])
    expect(tab.locator("#protocol")).to_be_in_viewport()
    figures = tab.locator("#figures").inner_text()
    for share in (result["accuracy"], result["chance"], *result["balanced_accuracy_interval"]):
        assert percent(share) in figures
    assert cells(tab, "confusion") == [
        [label, *map(str, row)]
        for label, row in zip(result["labels"], result["confusion"], strict=True)
    ]
    assert {row[0]: row[3] for row in cells(tab, "persons")} == {
        person: percent(own["accuracy"]) for person, own in result["per_person"].items()
    }
    sad = result["per_class"]["sad"]
    low, high = proportion_confint(sad["recall"] * sad["count"], sad["count"], method="wilson")
    expect(tab.locator("#classes .range").last).to_have_attribute(
        "aria-label", f"{percent(low)} to {percent(high)}"
    )
    assert tab.locator("#calibration circle").count() == len(result["calibration"])
    assert tab.locator("b").count() == 0


def test_a_sweep_lists_its_settings_and_shows_the_chosen(run, visit, face_study, tmp_path):
    how = "--method", "sss_knn", "--sweep", "--split", "frame", "-j", "1"
    printed = run("evaluate", face_study, *how, "--report", tmp_path / "report.html")
    results = [json.loads(line) for line in printed.splitlines()]
    tab = visit(tmp_path / "report.html")
    assert [row[2] for row in cells(tab, "sweep")] == [percent(r["accuracy"]) for r in results]
    expect(tab.locator("#protocol.warning")).to_contain_text("overstates")
    tab.get_by_role("radio").last.check()
    settings = ", ".join(f"{name}={value}" for name, value in results[-1]["settings"].items())
    expect(tab.locator("#about")).to_contain_text(settings)


def test_the_timeline_plays_what_was_said_of_each_person(run, visit, ink, models, tmp_path):
    acts = {"</script>": "happy", "<b>": "sad"}
    streams = [
        acting.acted(modality, emotion, person_id=name, noise_m=acting.NOISE_M[modality])
        for name, emotion in acts.items()
        for modality in ("body", "face")
    ]
    take = tmp_path / "two.mcap"
    write_recording(take, acting.merged(*streams))
    printed = run("annotate", take, *models, "--report", tmp_path / "report.html")
    assert printed == run("annotate", take, *models)
    tab = visit(tmp_path / "report.html")
    tab.locator("#time").fill("2.5")
    expect(tab.locator("#people h2")).to_have_text([f"Person {name}" for name in acts])
    expect(tab.locator("#people .chip")).to_have_text(list(acts.values()))
    happy, sad = map(ink, tab.get_by_role("img", name="The moving body").all())
    assert happy[0] > 1.5 * sad[0]
    moved = [json.loads(line)["person_id"] for line in run("segment", take).splitlines()]
    assert [int(row[-1]) for row in cells(tab, "summary")] == [moved.count(name) for name in acts]
    tab.locator("#lanes").click(position={"x": 5, "y": 30})
    expect(tab.locator("#clock")).to_have_text("0:00.0")
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#clock")).to_have_text("0:01.0")
    tab.keyboard.press("Space")
    expect(tab.locator("#clock")).to_have_text("0:04.0", timeout=30_000)
    tab.get_by_label("Person").first.select_option("Person <b>")
    tab.locator("#time").fill("2")
    expect(tab.locator("#people h2")).to_have_text(["Person <b>"])


def test_each_good_input_and_each_pass_of_a_loop_has_a_timeline(run, visit, models, tmp_path):
    once, twice = tmp_path / "once.csv", tmp_path / "twice.mcap"
    filmed = acting.acted("body", "happy", seconds=3, noise_m=0.003)
    write_recording(once, filmed)
    write_recording(twice, filmed * 2)
    outputs = "-o", tmp_path / "all.csv", "--report", tmp_path / "report.html"
    run("annotate", once, tmp_path / "absent.csv", twice, *models, *outputs, "-j", "2", status=1)
    tab = visit(tmp_path / "report.html")
    names = [str(once), str(twice), f"{twice} (pass 2)"]
    assert tab.locator("#recording option").all_inner_texts() == names
    expected = cells(tab, "summary")
    assert "happy" in tab.locator("#summary").inner_text()
    for name in names[1:]:
        tab.locator("#recording").select_option(name)
        expect(tab.locator("#about")).to_contain_text(name)
        assert cells(tab, "summary") == expected


def test_a_crowd_is_drawn_in_part_until_one_zooms_in(run, visit, models, tmp_path):
    filmed = acting.acted("body", "happy", seconds=1, fps=10)
    frames = [
        dataclasses.replace(
            frame,
            stamp_ns=frame.stamp_ns + turn * 2 * 10**9,
            people=(dataclasses.replace(frame.people[0], id=str(turn)),),
        )
        for turn in range(20)
        for frame in filmed
    ]
    write_recording(tmp_path / "crowd.csv", frames)
    run("annotate", tmp_path / "crowd.csv", *models, "--report", tmp_path / "report.html")
    tab = visit(tmp_path / "report.html")
    expect(tab.locator("#crowd")).to_contain_text("8 of 20 people")
    tab.keyboard.press("+")
    expect(tab.locator("#crowd")).to_be_hidden()
