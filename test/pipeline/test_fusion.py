import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from emotion_perception.labels import AFFECT, canonical_label
from emotion_perception.models.file import load_model
from emotion_perception.pipeline.evidence import verdict_of, with_threshold
from emotion_perception.pipeline.fusion import Verdict, fuse
from emotion_perception.pipeline.settings import ClassifierSettings


def verdict(threshold=0.5, **probabilities):
    return Verdict(tuple(probabilities), list(probabilities.values()), threshold)


def by_label(verdict):
    return dict(zip(verdict.labels, verdict.probabilities, strict=True))


def test_with_the_same_labels_the_odds_multiply():
    fused = fuse([verdict(happy=0.75, sad=0.25), verdict(sad=0.2, happy=0.8)])
    assert by_label(fused) == pytest.approx({"happy": 12 / 13, "sad": 1 / 13})


def test_a_body_with_no_idea_leaves_the_face_as_it_is_even_with_other_labels():
    face = verdict(0.6, happy=0.7, sad=0.3)
    fused = fuse([verdict(0.3, happy=1 / 3, sad=1 / 3, bored=1 / 3), face])
    assert by_label(fused) == pytest.approx(by_label(face))
    assert fused.threshold == pytest.approx(0.6)


def test_a_label_that_only_the_surer_one_knows_can_win():
    fused = fuse([verdict(bored=0.95, happy=0.05), verdict(happy=0.55, sad=0.45)])
    assert fused.label() == "bored"


def test_two_sure_verdicts_with_no_label_in_common_do_not_silence_each_other():
    fused = fuse([verdict(0.6, mine=0.9, yours=0.1), verdict(0.6, happy=0.85, sad=0.15)])
    assert fused.label() == "mine"


def test_equal_and_opposite_verdicts_give_unknown():
    assert (
        fuse([verdict(0.6, happy=0.9, sad=0.1), verdict(0.6, happy=0.1, sad=0.9)]).label()
        == "unknown"
    )


verdicts = (
    st.dictionaries(st.sampled_from(["happy", "sad", "bored", "mine"]), st.floats(0, 1), min_size=2)
    .filter(lambda weights: sum(weights.values()) > 0.01)
    .map(lambda weights: verdict(**{k: v / sum(weights.values()) for k, v in weights.items()}))
)


@given(verdicts, verdicts, st.floats(0, 1))
def test_any_two_verdicts_fuse_to_probabilities_over_their_labels(body, face, freshness):
    fused = fuse([body.faded(freshness), face])
    assert set(fused.labels) <= {*body.labels, *face.labels}
    assert sum(fused.probabilities) == pytest.approx(1)
    assert min(fused.probabilities) >= 0


def test_any_number_of_verdicts_multiply_each_to_its_weight():
    same = verdict(happy=0.75, sad=0.25)
    odds = 3 * 3 * 3**0.5
    fused = fuse([same, same, same._replace(weight=0.5)])
    assert by_label(fused)["happy"] == pytest.approx(odds / (1 + odds))


def test_unknown_has_no_valence_or_arousal():
    assert all(map(math.isnan, verdict(0.9, happy=0.6, sad=0.4).affect()))


def test_valence_and_arousal_are_expectations_and_nan_for_own_labels():
    expected = [
        0.75 * happy + 0.25 * sad for happy, sad in zip(AFFECT["happy"], AFFECT["sad"], strict=True)
    ]
    assert verdict(happy=0.6, sad=0.2, mine=0.2).affect() == pytest.approx(expected)
    assert all(map(math.isnan, verdict(mine=0.6, happy=0.4).affect()))


def test_synonyms_become_our_words_and_other_labels_stay_as_typed():
    typed = ["joy", " Happiness", "FEAR", "Thinking Hard"]
    assert [canonical_label(text) for text in typed] == [
        "happy",
        "happy",
        "scared",
        "Thinking Hard",
    ]


def facial(**probabilities):
    return verdict(0.6, **probabilities)._replace(decisive=True)


shares = st.lists(st.floats(0.001, 1), min_size=3, max_size=3).map(
    lambda values: dict(zip(("happy", "sad", "angry"), np.divide(values, sum(values)), strict=True))
)


@given(shares, shares, st.floats(0, 1))
def test_a_body_never_overturns_a_clear_face(of_face, of_body, weight):
    clear = facial(**of_face)
    assume(clear.label() != "unknown")
    assert fuse([verdict(**of_body)._replace(weight=weight), clear]).label() == clear.label()


def test_a_body_that_agrees_makes_a_face_surer_and_can_settle_an_unclear_one():
    body = verdict(happy=0.8, sad=0.2)
    assert fuse([facial(happy=0.7, sad=0.3), body]).top()[1] > 0.85
    assert fuse([facial(happy=0.45, sad=0.55), body]).label() == "happy"


def test_a_clear_face_has_no_say_on_a_label_that_it_does_not_know():
    assert fuse([verdict(bored=0.95, happy=0.05), facial(happy=0.62, sad=0.38)]).label() == "bored"


def test_a_body_at_nearly_even_odds_leaves_the_very_same_verdict():
    unclear = facial(happy=0.55, sad=0.45)
    assert fuse([verdict(happy=0.5005, sad=0.4995), unclear]) is unclear


def test_a_label_that_the_body_tips_the_face_to_must_reach_its_own_threshold():
    model = load_model("default", "face")
    shown = {"neutral": 0.46, "happy": 0.44}
    odds = np.array([shown.get(label, 0.1 / (len(model.labels) - 2)) for label in model.labels])
    face = verdict_of(model, odds)
    body = Verdict(model.labels, [0.2 if x == "happy" else 0.8 / 6 for x in model.labels], 0.4)
    fused = fuse([face, body])
    assert fused.top()[0] == "happy"
    assert model.label_thresholds["neutral"] < fused.top()[1] < 0.6 < fused.threshold
    chosen = with_threshold(face, ClassifierSettings(min_confidence=0.4))
    assert fuse([chosen, body]).threshold == pytest.approx(0.4)
