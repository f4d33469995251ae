import csv
import json
import shutil

import acting
import numpy as np
import pytest
from playwright.sync_api import expect

from emotion_perception.recordings import write_recording
from emotion_perception.study.manifest import read_manifest

AWKWARD = ("=1+1", "<b>x</b>", "</script><!--", "../x", 'a;"b", $data', "__proto__", "é😀")


@pytest.fixture
def label(run, visit, tmp_path):
    """Open the page of a manifest with this text, whose rows may name take.csv."""

    def label(text, *options, folder=tmp_path, status=0, before=""):
        write_recording(folder / "take.csv", acting.acted("body", "happy"), overwrite=True)
        (folder / "study.csv").write_text(text, encoding="utf-8")
        page = tmp_path / "page.html"
        run("label", folder / "study.csv", "-o", page, "--overwrite", *options, status=status)
        return visit(page, before)

    return label


def press(tab, *keys):
    expect(tab.locator("#count")).not_to_be_empty()
    for key in keys:
        tab.keyboard.press(key)


def save(tab, folder):
    with tab.expect_download() as waiting:
        tab.get_by_role("button", name="Save manifest").click()
    path = folder / waiting.value.suggested_filename
    waiting.value.save_as(path)
    return path


def saved_labels(tab, folder):
    return [row.label for row in read_manifest(save(tab, folder))]


def test_segments_labelled_by_key_survive_a_reload_and_train(run, visit, tmp_path):
    takes = {}
    for seed, emotion in enumerate(("happy", "angry") * 3):
        takes[tmp_path / f"{seed}.csv"] = emotion
        filmed = acting.acted("body", emotion, noise_m=0.003, seed=seed)
        write_recording(tmp_path / f"{seed}.csv", filmed)
    run("segment", *takes, "-o", tmp_path / "study.csv", "--person", "p1")
    run("label", tmp_path / "study.csv", "-o", tmp_path / "page.html", "--labels", "joy, anger")
    truth = [takes[row.path] for row in read_manifest(tmp_path / "study.csv")]
    keys = ["1" if emotion == "happy" else "2" for emotion in truth]
    tab = visit(tmp_path / "page.html")
    press(tab, *keys[:3])
    tab.reload()
    expect(tab.locator("#count")).to_have_text(f"3 of {len(keys)} labelled")
    press(tab, *keys[3:])
    expect(tab.get_by_role("status")).to_contain_text("Every clip has a label")
    saved = save(tab, tmp_path)
    assert saved.name == "study-labelled.csv"
    assert [row.label for row in read_manifest(saved)] == truth
    trained = run("train", saved, "--method", "dtw_svm", "--no-measure", "-o", tmp_path / "m.npz")
    assert json.loads(trained)["labels"] == ["angry", "happy"]


def test_keys_skip_go_back_clear_and_find_what_is_left(label, tmp_path):
    tab = label("path,label\ntake.csv,joy\n" + "take.csv,\n" * 4, "--labels", "a,b")
    expect(tab.locator("#row")).to_have_value("2")
    press(tab, "1", "ArrowRight", "1", "ArrowLeft", "2", "3")
    expect(tab.locator("#row")).to_have_value("3")
    assert saved_labels(tab, tmp_path) == ["happy", "a", "", "b", "happy"]
    press(tab, "ArrowLeft", "ArrowLeft", "Delete", ".")
    for _ in range(3):
        tab.keyboard.down("2")
    assert saved_labels(tab, tmp_path) == ["", "a", "b", "b", "happy"]
    tab.once("dialog", lambda dialog: dialog.accept())
    tab.get_by_role("button", name="Start over").click()
    assert saved_labels(tab, tmp_path) == ["happy", "", "", "", ""]


def test_awkward_text_stays_text_on_the_page_and_in_the_file(label, tmp_path):
    write_recording(tmp_path / "<b>.csv", acting.acted("body", "sad"))
    tab = label("path,person,note\n" + "<b>.csv,</script>,=2+2\n" * len(AWKWARD))
    expect(tab.locator("#about")).to_have_text("<b>.csv · </script>")
    for word in AWKWARD:
        press(tab, "+")
        tab.keyboard.type(word)
        press(tab, "Enter")
    tab.reload()
    expect(tab.locator("#count")).not_to_be_empty()
    assert tab.locator("#choices span").all_inner_texts()[-len(AWKWARD) :] == list(AWKWARD)
    assert tab.locator("b").count() == 0
    assert saved_labels(tab, tmp_path) == list(AWKWARD)
    first = (tmp_path / "study-labelled.csv").read_text(encoding="utf-8").splitlines()[1]
    assert first == "<b>.csv,</script>,'=2+2,'=1+1"


def test_a_spreadsheets_manifest_keeps_its_columns_and_its_dialect(label, tmp_path):
    rows = [
        ["Path", "Start", "End", "Label", "Offset", "Note"],
        ["take.csv", "0,5", "1,25", "", "-3,5", 'two\nlines; "quoted"'],
        ["take.csv", "2", "3", "Joy", "", ""],
    ]
    text = '\ufeffA title\n\nPath;Start;End;Label;Offset;Note\ntake.csv;0,5;1,25;;-3,5;"two\nlines'
    tab = label(text + '; ""quoted"""\n;;;\ntake.csv;2;3;Joy\n', "--labels", "wave")
    press(tab, "1")
    rows[1][3] = "wave"
    with save(tab, tmp_path).open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file, delimiter=";")) == rows


def test_studies_that_look_alike_keep_their_own_labels(label, tmp_path):
    text = "path\ntake.csv\ntake.csv\n"
    press(label(text), "1")
    expect(label(text, folder=tmp_path / "other").locator("#count")).to_have_text("0 of 2 labelled")
    expect(label("path,end\ntake.csv,1\n").locator("#count")).to_have_text("0 of 1 labelled")
    expect(label(text, "--labels", "x").locator("#count")).to_have_text("1 of 2 labelled")


def test_two_tabs_lose_none_of_each_others_labels(label, visit, tmp_path):
    one, two = label("path\ntake.csv\ntake.csv\n", "--labels", "a,b"), visit(tmp_path / "page.html")
    press(one, "1")
    expect(two.locator("#count")).to_have_text("1 of 2 labelled")
    press(two, "ArrowRight", "2")
    assert saved_labels(two, tmp_path) == ["a", "b"]


def test_a_browser_that_stores_nothing_is_named_and_still_saves(label, tmp_path):
    full = "Storage.prototype.setItem = () => { throw new Error('full') }"
    tab = label("path\ntake.csv\n", "--labels", "a", before=full)
    expect(tab.get_by_role("alert")).to_be_visible()
    press(tab, "1")
    assert saved_labels(tab, tmp_path) == ["a"]


def test_a_blind_page_shows_no_earlier_label_and_no_name(label, tmp_path):
    tab = label("path,label\ntake.csv,sad\ntake.csv,sad\n", "--blind", "--labels", "a")
    assert "take.csv" not in tab.locator("main").inner_text()
    press(tab, "1")
    assert saved_labels(tab, tmp_path) == ["a", ""]


def test_an_unreadable_row_says_so_and_is_kept(label, tmp_path):
    tab = label("path\nabsent.csv\ntake.csv\n", status=1)
    expect(tab.get_by_text("This clip could not be read.")).to_be_visible()
    assert saved_labels(tab, tmp_path) == ["", ""]


@pytest.mark.parametrize("axes", [3, 2])
def test_the_skeleton_stands_upright_and_raises_its_arms(label, ink, tmp_path, axes):
    points = np.array([frame.people[0].positions for frame in acting.acted("body", "happy")])
    np.save(tmp_path / "a.npy", points * (-1, -1, 1) if axes == 3 else points[..., :2] * 200 + 300)
    tab = label("path,fps\na.npy,30\n")
    body = tab.get_by_role("img", name="The moving body")
    width, height = ink(body)
    assert height > 2 * width
    tab.locator("#time").fill("2")
    assert ink(body)[0] > 1.5 * width
    assert tab.locator("#turn").is_visible() == (axes == 3)


def test_body_and_face_play_side_by_side(run, visit, ink, tmp_path):
    run("segment", "demo", "-o", tmp_path / "old" / "study.csv")
    shutil.move(tmp_path / "old", tmp_path / "moved")
    run("label", tmp_path / "moved" / "study.csv", "-o", tmp_path / "page.html")
    tab = visit(tmp_path / "page.html")
    for name in ("The moving body", "The moving face"):
        assert min(ink(tab.get_by_role("img", name=name))) > 30
    expect(tab.locator("#time")).to_have_value("0")
    press(tab, "Space")
    expect(tab.locator("#time")).not_to_have_value("0")
