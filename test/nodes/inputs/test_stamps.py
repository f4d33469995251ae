import pytest

from emotion_perception.nodes.inputs.stamps import StampFiller


@pytest.mark.parametrize(
    ("stamps", "filled", "warnings"),
    [
        ([5, 15, 12, 35, 45], [5, 15, 12, 35, 45], 0),
        ([5, 5, 25, 25, 45], [5, 5, 25, 25, 45], 0),
        ([0, 0, 0, 0, 0], [1000, 1010, 1020, 1030, 1040], 1),
        ([5, 5, 5, 5, 5], [5, 5, 5, 35, 45], 1),
        ([5, 15, 0, 35, 45], [5, 15, 25, 35, 45], 1),
    ],
    ids=["good", "repeated frames", "all zero", "stuck", "one zero"],
)
def test_only_zero_and_stuck_stamps_follow_the_time_of_receipt(stamps, filled, warnings):
    warned = []
    filler = StampFiller(lambda: warned.append(1))

    assert [filler.fill(stamp, 1000 + 10 * i) for i, stamp in enumerate(stamps)] == filled
    assert len(warned) == warnings
