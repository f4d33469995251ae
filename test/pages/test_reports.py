import dataclasses
import json
import os

import acting
import numpy as np
import pytest
from playwright.sync_api import expect
from statsmodels.stats.proportion import proportion_confint

from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.recordings import write_recording
from emotion_perception.study.evaluation_page import write_evaluation
from emotion_perception.study.metrics import Predictions, compute_metrics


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
    names = ["once.csv", "twice.mcap", "twice.mcap (pass 2)"]
    assert tab.locator("#recording option").all_inner_texts() == names
    expected = cells(tab, "summary")
    assert "happy" in tab.locator("#summary").inner_text()
    for name in names[1:]:
        tab.locator("#recording").select_option(name)
        expect(tab.locator("#about")).to_contain_text(name)
        assert cells(tab, "summary") == expected


def test_a_crowd_is_drawn_in_part_but_printed_and_saved_whole(
    run, visit, models, on_paper, saved_figure, tmp_path
):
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
    everyone = [f"Person {turn}" for turn in range(20)]
    tab.emulate_media(color_scheme="dark")
    assert set(everyone) < set(saved_figure(tab, "timeline"))
    printed = on_paper(tab)
    assert all(printed.count(name) >= 2 for name in everyone)  # In the chart and in the table.
    tab.emulate_media(media="screen")
    tab.keyboard.press("+")
    expect(tab.locator("#crowd")).to_be_hidden()


@pytest.fixture
def timeline(run, visit, models, tmp_path):
    """Open the timeline of recordings with these frames."""

    def timeline(*recordings, options=()):
        paths = [tmp_path / f"private/p{index}/take.mcap" for index in range(len(recordings))]
        for path, frames in zip(paths, recordings, strict=True):
            write_recording(path, frames)
        run("annotate", *paths, *models, *options, "--report", tmp_path / "report.html")
        assert "private" not in (tmp_path / "report.html").read_text()
        return visit(tmp_path / "report.html")

    return timeline


def leave_and_come_back(tab):
    tab.goto("about:blank")
    tab.go_back()


def test_a_verdict_on_the_last_frame_is_shown(run, models, timeline, tmp_path):
    tab = timeline(acting.acted("body", "happy", seconds=1.15, noise_m=0.003))
    printed = run("annotate", tmp_path / "private/p0/take.mcap", *models)
    *_, verdict, farewell = map(json.loads, printed.splitlines())
    assert verdict["end"] == farewell["end"]
    tab.locator("#time").press("End")
    expect(tab.locator("#people .chip")).to_have_text(verdict["label"])


def test_the_timeline_lasts_as_long_as_the_recording_and_sums_only_what_was_seen(timeline):
    empty = [Frame("face", tick * NS_PER_S // 10) for tick in range(30, 611)]
    tab = timeline(acting.acted("face", "happy", seconds=2) + empty)
    expect(tab.locator("#about")).to_have_text("take.mcap · 1:00 · 1 person")
    seconds = [float(cell[2:]) for cell in cells(tab, "summary")[0][1:-1]]
    assert sum(seconds) == pytest.approx(2, abs=0.2)


def test_the_controls_stay_put_while_people_enter(timeline):
    people = (acting.acted("face", "sad", 6 - i, start_s=i, person_id=str(i)) for i in range(6))
    tab, places = timeline(acting.merged(*people)), []
    for count in range(1, 7):
        tab.locator("#time").fill(str(count - 0.5))
        expect(tab.locator("#people h2")).to_have_count(count)
        places.append(tab.locator("#play").bounding_box())
    assert places == places[:1] * 6


def test_a_chosen_recording_keeps_the_keys_and_outlasts_going_back(timeline):
    tab = timeline(*(acting.acted("face", "sad", seconds) for seconds in (2, 3, 4)))
    tab.locator("#recording").focus()
    tab.locator("#recording").select_option("p1/take.mcap")
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#clock")).to_have_text("0:01.0")
    leave_and_come_back(tab)
    expect(tab.locator("#recording")).to_have_value("p1/take.mcap")
    expect(tab.locator("#about")).to_contain_text("p1/take.mcap · 0:03")


def test_the_robots_events_are_on_the_timeline(timeline, tmp_path):
    (tmp_path / "events.csv").write_text("time,event\n0.5,<b>joke</b>\n00:02.5,wave\n")
    options = "--events-from", tmp_path / "events.csv"
    tab = timeline(acting.acted("face", "happy"), options=options)
    expect(tab.locator("#lanes")).to_contain_text("<b>joke</b>")
    tab.locator("#time").fill("2.5")
    expect(tab.locator("#event")).to_have_text("Robot, at 0:02.5: wave")
    cursor, mark = (tab.locator(part).last.bounding_box() for part in ("#cursor", "#lanes .event"))
    assert mark["x"] <= cursor["x"] <= mark["x"] + mark["width"] < mark["x"] + 12


LONG_NAMES = tuple(f"mildly-interested-and-waiting-{index}" for index in range(11))


def evaluation(skill, people=3):
    """The result of a model of 11 classes, which is right more often as its skill grows."""
    truth = np.arange(880) % 11
    scores = np.random.default_rng(0).random((880, 11)) + skill * np.eye(11)[truth]
    names = [f"participant {row % people}" for row in range(880)]
    predictions = Predictions(LONG_NAMES, truth, scores / scores.sum(axis=1)[:, None], names)
    about = {"split": "person", "method": "m", "modality": "body", "note": ""}
    return compute_metrics(predictions, 0.1) | about | {"settings": {"skill": skill}}


def test_a_sweep_marks_and_opens_its_best_row_and_keeps_a_choice(visit, tmp_path):
    write_evaluation(tmp_path / "report.html", [evaluation(skill) for skill in (0.1, 0.9, 0.4)])
    tab = visit(tmp_path / "report.html")
    expect(tab.get_by_role("radio", name="skill=0.9 ★ best")).to_be_checked()
    expect(tab.locator("#about")).to_contain_text("skill=0.9")
    tab.get_by_role("radio").last.check()
    leave_and_come_back(tab)
    expect(tab.get_by_role("radio").last).to_be_checked()
    expect(tab.locator("#about")).to_contain_text("skill=0.4")


def test_long_names_and_many_people_fit_a_laptop_paper_and_svg(
    visit, on_paper, saved_figure, tmp_path
):
    write_evaluation(tmp_path / "report.html", [evaluation(0.5, people=40), evaluation(0.1)])
    tab = visit(tmp_path / "report.html")
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(color_scheme="dark")
    for part in tab.locator("html, .scroll").all():
        assert part.evaluate("(part) => part.scrollWidth <= part.clientWidth")
    shown = {"confusion": LONG_NAMES[-1], "classes": LONG_NAMES[-1], "calibration": "Confidence"}
    for name, text in (shown | {"persons": "participant 39", "sweep": "skill=0.1"}).items():
        assert text in saved_figure(tab, name)
    printed = on_paper(tab)
    assert printed.count(LONG_NAMES[-1]) == 3
    assert "participant 39" in printed
