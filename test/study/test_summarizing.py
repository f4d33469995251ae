import dataclasses
import itertools

import acting
import numpy as np
import pandas as pd
import pytest
import staging

import emotion_perception as ep
from emotion_perception.models.registry import find_method
from emotion_perception.points.frames import Frame
from emotion_perception.recordings import write_recording
from emotion_perception.study.fitting import fit

STUDY = (
    "path,person,condition,start,end",
    *("p1.mcap,p1,rest,0,3", "p1.mcap,p1,joke,3,9", "p1.mcap,P1,Joke,9,12"),
    *("p2.mcap,p2,rest,0,2", "p2.mcap,p2,joke,2,6"),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trials")
    staging.write_trial(folder / "p1.mcap", staging.smiling((4, 8)), [(3.5, "joke 1"), (9, "bye")])
    staging.write_trial(folder / "p2.mcap", staging.smiling((0, 1), (3, 9)), [(2.5, "joke 2")])
    hidden = [
        dataclasses.replace(frame, people=()) if 60 <= index < 150 else frame
        for index, frame in enumerate(staging.smiling((1, 12)))
    ]
    write_recording(folder / "hidden.mcap", hidden)
    return folder


@pytest.fixture(scope="module")
def face_model(tmp_path_factory):
    """Without `levels`, whose memory would name the trials' sudden smiles a second later."""
    path = tmp_path_factory.mktemp("prompt") / "face.npz"
    ep.save_model(fit(find_method("sss_knn", {"levels": False}), acting.examples("face")), path)
    return path


@pytest.fixture
def summarize(folder, face_model):
    def summarize(*lines, function=ep.summarize, **options):
        (folder / "study.csv").write_text("\n".join(lines))
        return pd.DataFrame(function(folder / "study.csv", face_model=face_model, **options))

    return summarize


def test_a_row_is_the_mean_over_time_of_what_annotate_gives(summarize, folder, face_model):
    (row,) = summarize("path,start,end,site", "p1.mcap,2,10,lab").itertuples()
    said = pd.json_normalize(ep.annotate(folder / "p1.mcap", face_model=face_model))
    grid = pd.merge_asof(pd.DataFrame({"end": np.arange(2.0005, 10, 0.001)}), said, on="end")

    assert (row.path, row.site, row.seconds, row.coverage) == ("p1.mcap", "lab", 8, 1)
    assert row.share_happy == pytest.approx((grid.label == "happy").mean(), abs=1e-3)
    assert row.share_happy == pytest.approx(0.5, abs=0.1)
    assert row.share_happy + row.share_sad + row.share_angry + row.share_unknown == pytest.approx(1)
    assert row.p_happy == row.probabilities["happy"]
    expected = grid[["probabilities.happy", "valence", "arousal", "facing"]].astype(float).mean()
    assert [row.p_happy, row.valence, row.arousal, row.facing] == pytest.approx(expected, abs=1e-3)
    assert (row.episodes_happy, row.episodes_per_minute) == (1, row.episodes * 60 / 8)


def test_only_the_time_in_which_the_person_is_seen_counts(summarize, folder, face_model):
    whole, late = summarize("path,start,end", "hidden.mcap,0,12", "hidden.mcap,3.5,5").itertuples()
    assert (whole.seconds, whole.coverage) == (12, pytest.approx(0.5))
    said = ep.annotate(folder / "hidden.mcap", face_model=face_model)
    onset = next(row["end"] for row in said if row["label"] == "happy")
    assert whole.share_happy == pytest.approx((6 - onset) / 6, abs=0.01)
    assert (late.coverage, late.share_happy) == (pytest.approx(1 / 3), 1)


def test_a_body_at_rest_is_seen_though_nothing_is_said_of_it(summarize, folder):
    write_recording(
        folder / "still.mcap", [*acting.acted("body", "sad", 0.5), Frame("body", 15 * 10**8)]
    )
    (row,) = summarize("path,end", "still.mcap,0.5").itertuples()
    assert (row.coverage, row.share_unknown, row.probabilities, row.valence) == (1, 1, {}, None)


def test_a_persons_rows_pool_by_time_and_each_person_counts_once(summarize):
    rows, own, pooled = (summarize(*STUDY, by=by) for by in ((), "person,condition", ["Condition"]))

    assert own[["person", "condition", "seconds"]].values.tolist() == [
        *(["P1", "Joke", 9], ["P1", "rest", 3], ["p2", "Joke", 4], ["p2", "rest", 2])
    ]
    assert own.p_happy[0] == pytest.approx(np.average(rows.p_happy[1:3], weights=(6, 3)), abs=1e-5)
    means = own.groupby("condition").p_happy.mean()
    assert pooled.p_happy.tolist() == pytest.approx(means.tolist(), abs=1e-5)
    assert pooled[["people", "rows", "seconds"]].values.tolist() == [[2, 3, 13], [2, 2, 5]]


def test_the_order_of_the_rows_changes_nothing(summarize):
    options = {"by": "person,condition", "baseline": "condition=rest"}
    expected = summarize(*STUDY, **options)
    assert summarize(STUDY[0], *STUDY[:0:-1], **options).equals(expected)


def test_a_baseline_subtracts_each_persons_own(summarize, caplog):
    lines = (*STUDY, "p2.mcap,p3,joke,0,5")
    plain = summarize(*lines, by="person,condition")
    less = summarize(*lines, by="person,condition", baseline="Condition=REST")

    for name in ("p_happy", "share_sad", "episodes_per_minute"):
        joke_1, rest_1, joke_2, rest_2, _ = plain[name]
        expected = [joke_1 - rest_1, 0, joke_2 - rest_2, 0, np.nan]
        assert less[name].tolist() == pytest.approx(expected, abs=1e-5, nan_ok=True)
    assert less[["seconds", "coverage"]].equals(plain[["seconds", "coverage"]])
    assert "has a result for p3" in caplog.text


def test_facial_actions_are_averaged_on_request(summarize):
    lines = "path,person,c,start,end", "p1.mcap,p1,rest,0,3", "p1.mcap,p1,smile,5,7"
    assert "smile" not in summarize(*lines)
    table = summarize(*lines, actions=True, baseline="c=rest")
    assert table.smile[0] == 0
    assert table.smile[1] > 0.9


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("p1.mcap,NA,NA", "start is NA"),
        ("p1.mcap,2,NA", "end is NA"),
        ("p1.mcap,20,30", "ends at 12.0 s, before its start"),
        ("p1.mcap,11,30", "ends at 12.0 s, long before its end"),
        ("hidden.mcap,3.6,9", "seen for only 0.4 of 5.4 s"),
        ("hidden.mcap,5,9", "selects nobody"),
    ],
)
def test_a_span_that_cannot_be_measured_is_said_and_gives_no_result(
    summarize, face_model, folder, caplog, line, cause
):
    good, bad = summarize("path,start,end,c", "p2.mcap,0,5,x", f"{line},x").itertuples()
    (group,) = summarize("path,start,end,c", "p2.mcap,0,5,x", f"{line},x", by="c").itertuples()
    _, classified = ep.classify(folder / "study.csv", face_model)

    assert cause in bad.note
    assert np.isnan([bad.share_happy, bad.p_happy, bad.episodes]).all()
    assert (group.p_happy, group.no_result) == (good.p_happy, 1)
    assert (classified["label"], classified["probabilities"]) == ("unknown", {})
    assert classified["note"] == bad.note
    assert caplog.text.count(f"line 3 ({bad.path}): {bad.note}") == 3


def test_a_span_a_little_past_the_end_is_said_and_measured(summarize):
    (row,) = summarize("path,start,end", "p1.mcap,3,13").itertuples()
    assert (row.seconds, row.coverage) == (9, pytest.approx(0.9))
    assert row.note == "the recording ends at 12.0 s, 1.0 s before its end"
    assert row.share_happy > 0.3


def test_a_curve_is_the_mean_over_people_around_each_event(summarize):
    options = {"function": ep.event_curves, "events_from": staging.TOPIC}
    own = summarize(*STUDY, by="person", **options)
    joke = summarize(*STUDY, by="condition", event_names="JOKE", **options).set_index("time")
    around = summarize("path,start,end", "p1.mcap,5.4,5.6", "p2.mcap,4.4,4.6")

    assert sorted({*zip(own.person, own.event, strict=True)}) == [
        *(("P1", "bye"), ("P1", "joke 1"), ("p2", "joke 2"))
    ]
    assert joke.index.tolist() == pytest.approx(np.arange(-2, 5.1, 0.2))
    assert joke.loc[2, ["people", "events"]].tolist() == [2, 2]
    assert joke.p_happy[2] == pytest.approx(around.p_happy.mean(), abs=1e-5)
    assert (joke.share_happy[0], joke.share_happy[2]) == (0, 1)
    after_the_end = own[(own.event == "bye") & (own.time > 3.1)]
    assert (after_the_end.coverage == 0).all()
    assert after_the_end.p_happy.isna().all()


@pytest.mark.parametrize(
    "text",
    [
        "path,time,event\np1.mcap,3.5,joke\n./p2.mcap,2.5,joke\np2.mcap,NA,joke\n",
        "Person;Onset;Name\nP1;00:03,5;joke\np2;2,5;joke\n",
        f"stamp,event,person\n{staging.START_S + 3.5},joke,p1\n{staging.START_S + 2.5},joke,p2\n",
        "timestamp,text,person\n1700000003500000000,joke,p1\n1700000002500000000,joke,p2\n",
    ],
)
def test_a_csv_of_events_gives_what_the_topic_gives(summarize, folder, text):
    (folder / "events.csv").write_text(text)
    options = {"function": ep.event_curves, "by": "person", "event_names": ["joke"]}
    expected = summarize(*STUDY, events_from=staging.TOPIC, **options)
    assert summarize(*STUDY, events_from=folder / "events.csv", **options).equals(expected)


def test_letter_case_does_not_make_two_kinds_of_event(summarize, folder):
    (folder / "events.csv").write_text("time,event\n3,joke\n4,Joke\n")
    options = {"function": ep.event_curves, "events_from": folder / "events.csv"}
    assert set(summarize("path", "p1.mcap", **options).event) == {"joke"}


def test_events_that_may_reach_the_wrong_recording_or_none_are_said(summarize, folder, caplog):
    for text, cause in {
        "time,participant\n3,p1\n": "each event counts for every recording",
        "time,person\n3,p1\n3,p9\n": "1 events match no recording by person",
    }.items():
        (folder / "events.csv").write_text(text)
        summarize(*STUDY, events_from=folder / "events.csv")
        assert cause in caplog.text


def test_a_bag_without_the_topic_keeps_its_row(summarize, caplog):
    table = summarize("path", "p1.mcap", "hidden.mcap", events_from=staging.TOPIC)
    assert table.events.tolist() == [2, 0]
    assert f"hidden.mcap: it has no messages on {staging.TOPIC}" in caplog.text


@pytest.mark.parametrize(
    ("lines", "options", "cause"),
    [
        (STUDY, {"by": "site"}, "no column 'site', only path, person"),
        (STUDY, {"baseline": "rest"}, "COLUMN=VALUE"),
        (STUDY, {"baseline": "condition=calm"}, "no row has condition=calm"),
        (("path,c", "p1.mcap,rest"), {"baseline": "c=rest"}, "a person on every row"),
        (STUDY, {"events_from": "absent.csv"}, "absent.csv: No such file"),
        (STUDY, {"events_from": "/robot/silent"}, "has no event within a row"),
        (STUDY, {"event_names": "joke"}, "needs --events-from"),
        (STUDY, {"after": -1}, "after must be"),
        (("path", "loop.mcap"), {}, "its time jumps back"),
    ],
)
def test_a_mistake_is_named(summarize, folder, lines, options, cause):
    looped = itertools.chain(*[staging.smiling(seconds=2)] * 2)
    write_recording(folder / "loop.mcap", looped, overwrite=True)
    with pytest.raises(ep.EmotionPerceptionError, match=cause):
        summarize(*lines, **options)
