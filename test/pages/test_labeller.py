import csv
import json
import shutil

import acting
import numpy as np
import pytest
from playwright.sync_api import expect

from emotion_perception.recordings import write_recording
from emotion_perception.study.manifest import blind_codes, read_manifest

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


def test_space_pauses_and_plays_after_a_label_is_clicked_or_entered(label):
    tab = label("path\n" + "take.csv\n" * 5, "--labels", "a")
    button = tab.locator("#choices button")
    for done, choose in enumerate((button.locator("span").click, lambda: button.press("Enter")), 1):
        choose()
        for word in ("Pause", "Play"):
            press(tab, "Space")
            expect(tab.locator("#play")).to_have_text(word)
        expect(tab.locator("#count")).to_have_text(f"{done} of 5 labelled")


def test_a_double_click_or_a_held_enter_gives_one_label(label):
    tab = label("path\n" + "take.csv\n" * 6, "--labels", "a")
    tab.locator("#choices button").dblclick()
    expect(tab.locator("#count")).to_have_text("1 of 6 labelled")
    tab.locator("#choices button").focus()
    for _ in range(3):
        tab.keyboard.down("Enter")
    expect(tab.locator("#count")).to_have_text("2 of 6 labelled")


def test_filling_in_a_skipped_clip_overwrites_no_other_and_can_be_undone(label, tmp_path):
    tab = label("path\n" + "take.csv\n" * 4, "--labels", "a,b,c")
    press(tab, "ArrowRight", "1", "1", "ArrowLeft", "ArrowLeft", "ArrowLeft", "2", "2", "3")
    assert saved_labels(tab, tmp_path) == ["b", "a", "a", "b"]
    press(tab, "ArrowLeft", "3", "Control+z")
    tab.get_by_role("button", name="Undo").click()
    expect(tab.locator("#row")).to_have_value("4")
    assert saved_labels(tab, tmp_path) == ["b", "a", "a", ""]


def test_the_overview_finds_one_clip_among_200(label):
    tab = label("path,person\n" + "".join(f"take.csv,p{row}x\n" for row in range(200)))
    squares = tab.locator("#overview button")
    squares.nth(136).click()
    expect(tab.locator("#about")).to_contain_text("p136x")
    press(tab, "2")
    expect(squares.nth(136)).to_have_attribute("title", "Clip 137 · take.csv · p136x · happy")
    tab.get_by_role("searchbox").press_sequentially("P42x")
    press(tab, "Enter")
    expect(tab.locator("#row")).to_have_value("43")
    expect(tab.locator("#count")).to_have_text("1 of 200 labelled")


def test_a_small_window_shows_every_label_and_whether_the_work_is_saved(label, tmp_path):
    tab = label("path\n" + "take.csv\n" * 200)
    press(tab, "1")
    for width, height in ((1280, 600), (700, 650)):
        tab.set_viewport_size({"width": width, "height": height})
        parts = "#choices button, #word, #status, #saved, #save, #undo, #overview, .player svg"
        for part in tab.locator(parts).all():
            expect(part).to_be_in_viewport(ratio=0.99)
        assert tab.locator(".player svg").bounding_box()["height"] > 250
    expect(tab.locator("#saved")).to_have_text("not saved")
    save(tab, tmp_path)
    tab.reload()
    expect(tab.locator("#saved")).to_have_text("saved")
    press(tab, "2")
    expect(tab.locator("#saved")).to_have_text("not saved")


@pytest.fixture
def secrets(tmp_path):
    """A manifest whose name, paths and cells tell the answer. Its first row is unreadable."""
    write_recording(tmp_path / "secret-clip.csv", acting.acted("body", "happy"))
    lines = [f"secret-clip.csv,secret-label,secret-person,{row / 10},=secret" for row in range(12)]
    lines[0] = lines[0].replace("clip", "absent")
    (tmp_path / "secret.csv").write_text("\n".join(["path,label,person,start,note", *lines]))
    return tmp_path / "secret.csv"


def test_nothing_on_a_blind_page_or_in_its_file_tells_the_answer(run, visit, secrets, tmp_path):
    page = tmp_path / "page.html"
    run("label", secrets, "--blind", "--labels", "a,b", "-o", page, status=1)
    tab = visit(page)
    for _ in range(12):
        press(tab, "1" if tab.get_by_text("could not be read").count() else "2")
    saved = save(tab, tmp_path)

    assert tab.locator("#choices span").all_inner_texts() == ["a", "b"]
    assert "secret" not in page.read_text() + saved.read_text() + saved.name
    codes = [line.partition(",")[0] for line in saved.read_text().splitlines()[1:]]
    assert codes != blind_codes(secrets, read_manifest(secrets))
    rows = read_manifest(saved)
    assert [(row.start_s, row.label) for row in rows] == [(i / 10, "ab"[i > 0]) for i in range(12)]


def test_raters_at_one_browser_keep_their_own_blind_labels(run, visit, secrets, tmp_path):
    pages = [tmp_path / folder / "page.html" for folder in ("one", "two")]
    for page in pages:
        run("label", secrets, "--blind", "-o", page, status=1)
    first = visit(pages[0])
    press(first, "1", "1")
    for other in (pages[1], shutil.copy(pages[0], tmp_path / "copy.html")):
        tab = visit(other)
        expect(tab.locator("#count")).to_have_text("0 of 12 labelled")
        tab.once("dialog", lambda dialog: dialog.accept())
        tab.get_by_role("button", name="Start over").click()
    first.reload()
    expect(first.locator("#count")).to_have_text("2 of 12 labelled")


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
