import csv
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import inter_rater

from emotion_perception.collecting.agreement import merge_labels
from emotion_perception.errors import EmotionPerceptionError
from emotion_perception.study.manifest import blind_codes, read_manifest


@pytest.fixture
def merge(tmp_path):
    """Merge manifests with these texts. Returns the report; `merge.output` is the file."""

    def merge(*texts, min_agree=None, output="merged.csv"):
        paths = [tmp_path / f"rater{index}.csv" for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
            for row in read_manifest(path):
                row.path.parent.mkdir(exist_ok=True)
                row.path.touch()
        merge.output = tmp_path / output
        return merge_labels(paths, merge.output, min_agree, overwrite=True)

    return merge


def manifest(labels):
    """A row for each letter, with no label for a space."""
    return "path,label\n" + "".join(f"{row}.csv,{label}\n" for row, label in enumerate(labels))


def kept(merge):
    return [(row.text, row.label) for row in read_manifest(merge.output)]


def oracle(votes):
    return pytest.approx(inter_rater.fleiss_kappa(inter_rater.aggregate_raters(votes)[0]))


@given(st.integers(2, 5), st.integers(0, 1000))
def test_kappa_is_that_of_statsmodels(merge, raters, seed):
    votes = np.random.default_rng(seed).choice(list("abc"), (30, raters), p=(0.6, 0.3, 0.1))
    votes[0], votes[1, 0] = "a", "b"
    report = merge(*map(manifest, votes.T))
    unanimous = (votes == votes[:, :1]).all(axis=1)
    assert report["kappa"] == oracle(votes)
    assert report["agreement"] == pytest.approx(unanimous.mean())
    assert kept(merge) == [(f"{row}.csv", votes[row, 0]) for row in np.flatnonzero(unanimous)]
    for label, own in report["per_label"].items():
        assert own["kappa"] == oracle(votes == label)
        chosen = (votes == label).any(axis=1)
        assert own["agreement"] == pytest.approx(unanimous[chosen].mean())
        assert own["kept"] == unanimous[chosen].sum()


def test_rows_match_by_recording_and_span_in_any_order_and_dialect(merge, tmp_path):
    report = merge(
        "path,start,end,label,note\nd/a.csv,0,1.5,joy,=1+1\nd/a.csv,2,3.0001,Wave,\nb.csv,,,sad,\n",
        "Label;Path;Start (s);End (s);Gain\nangry;b.csv\nwave;d\\a.csv;2;3;-4\nJoy;./d/a.csv;;1,5",
        output="out/merged.csv",
    )
    assert (report["rows"], report["kept"]) == (3, 2)
    with merge.output.open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["path", "start", "end", "label", "note", "Gain"],
            ["../d/a.csv", "0.0", "1.5", "happy", "'=1+1", ""],
            ["../d/a.csv", "2.0", "3.0001", "Wave", "", "-4"],
        ]
    assert read_manifest(merge.output)[0].path == tmp_path / "d" / "a.csv"


@pytest.mark.parametrize("column", ["person_id", "person"])
def test_two_people_in_one_span_are_two_clips(merge, column):
    head = f"path,{column},label\n"
    merge(head + "a.csv,1,x\na.csv,2,=y\n", head + "a.csv,2,=y\na.csv,1,x\n")
    assert kept(merge) == [("a.csv", "x"), ("a.csv", "=y")]
    assert "'=y" in merge.output.read_text()


def test_min_agree_keeps_the_clear_winner_whatever_the_order_of_files(merge):
    for order in itertools.permutations(["aaaa", "aaa ", "abb ", "acbb"]):
        report = merge(*map(manifest, order), min_agree=2)
        assert kept(merge) == [("0.csv", "a"), ("1.csv", "a")]
        assert report["labelled_by_all"] == 3


def test_a_skipped_or_absent_row_is_no_agreement(merge, caplog):
    report = merge(manifest("a  a"), manifest("aa "))
    assert kept(merge) == [("0.csv", "a")]
    assert (report["agreement"], report["kappa"]) == (1, None)
    assert "rater1.csv lacks 1 of the clips" in caplog.text


def test_no_agreement_is_reported_and_writes_nothing(merge, caplog):
    assert merge(manifest("ab"), manifest("ba"))["kappa"] == -1
    assert "was not written" in caplog.text
    assert not merge.output.exists()


def test_a_span_that_is_not_known_stays_so(merge):
    merge(*["path,start,end,label\na.csv,NA,NA,x\na.csv,,,y\n"] * 2)
    assert [row.missing for row in read_manifest(merge.output)] == ["start is NA", ""]


def test_files_among_the_downloads_give_working_paths_or_the_cause(tmp_path, caplog):
    raters = [tmp_path / "Downloads" / name for name in ("a.csv", "b.csv")]
    for file in (*raters, tmp_path / "study/0.csv"):
        file.parent.mkdir(exist_ok=True)
        file.write_text(manifest("x"))

    merge_labels(raters, tmp_path / "study/beside.csv")
    merge_labels(raters, tmp_path / "told.csv", folder=tmp_path / "study")
    assert not caplog.text
    assert merge_labels(raters, tmp_path / "lost.csv")["agreement"] == 1

    for name in ("study/beside.csv", "told.csv"):
        assert read_manifest(tmp_path / name)[0].path == tmp_path / "study/0.csv"
    assert not (tmp_path / "lost.csv").exists()
    assert "Downloads/0.csv does not exist" in caplog.text
    assert "--folder" in caplog.text


@pytest.mark.parametrize(
    ("texts", "min_agree", "cause"),
    [
        ([manifest("a")], None, "two or more"),
        ([manifest("a")] * 2, 3, "from 1 to 2"),
        ([manifest("a"), manifest(" ")], None, "rater1.csv: no row has a label"),
        ([manifest("a") + "0.csv,b\n", manifest("a")], None, "line 3 repeats a clip"),
        ([manifest("a"), "path,label\nelsewhere/0.csv,a\n"], None, "beside the original"),
    ],
)
def test_a_mistake_is_named(merge, texts, min_agree, cause):
    with pytest.raises(EmotionPerceptionError, match=cause):
        merge(*texts, min_agree=min_agree)


def test_blind_pages_files_merge_into_the_whole_manifest(tmp_path):
    original = tmp_path / "study/m.csv"
    original.parent.mkdir()
    original.write_text("path;label;site\na.csv;sad;lab\nb.csv;sad;home\n")
    original.with_name("a.csv").touch()
    a, b = blind_codes(original, read_manifest(original))
    raters = [tmp_path / "one.csv", tmp_path / "two.csv"]
    raters[0].write_text(f"clip,label\n{a},joy\n{b},x\n")
    raters[1].write_text(f"clip,label\n{b},y\n{a},happy\n")
    original.write_text("path;label;site\nb.csv;sad;home\nc.csv;;\na.csv;sad;lab\n")

    merge_labels(raters, tmp_path / "study/merged.csv")

    assert (tmp_path / "study/merged.csv").read_text().split() == [
        *("path,site,label", "a.csv,lab,happy")
    ]
    with pytest.raises(EmotionPerceptionError, match="blind page, whose manifest is not in"):
        merge_labels(raters, tmp_path / "merged.csv")
    original.write_text("path\na.csv\n")
    with pytest.raises(EmotionPerceptionError, match=r"1 of its clips are no longer in m\.csv"):
        read_manifest(raters[0], original.parent)
