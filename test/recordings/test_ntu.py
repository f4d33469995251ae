import numpy as np
import pytest
from recording_samples import read

from emotion_perception.errors import InputError


def body(body_id):
    joints = [f"0.5 0.25 {2 + n} 277 191 1036 519 0 0 1 0 {min(n, 2)}" for n in range(25)]
    return [f"{body_id} 0 1 1 1 1 0 0.02 0.05 2", "25", *joints]


LINES = ["3", "2", *body(72057594037931101), *body(7), "0", "1", *body(7)]


def skeleton(folder, lines):
    (folder / "a.skeleton").write_text("\r\n".join(lines))
    return read(folder / "a.skeleton")


def test_each_frame_has_its_bodies_with_their_ids_and_states(tmp_path):
    frames = skeleton(tmp_path, LINES)
    assert [[p.id for p in f.people] for f in frames] == [["72057594037931101", "7"], [], ["7"]]
    (last,) = frames[2].people
    assert (frames[2].stamp_ns, last.space) == (66_666_667, "metric")
    assert last.confidences[:3].tolist() == [0, 0.25, 1]
    np.testing.assert_array_equal(last.positions[:2], [[np.nan] * 3, [-0.5, -0.25, 3]])


def test_a_file_that_is_cut_short_gives_its_whole_frames(tmp_path, caplog):
    assert len(skeleton(tmp_path, [*LINES[:-5], "0.5 0.2"])) == 2
    assert "after 2 of its 3 frames" in caplog.text


@pytest.mark.parametrize(
    ("line", "text", "cause"),
    [(0, "2", "line 58 follows"), (1, "two", "line 2 should be"), (5, "1 2 3", "line 6 should be")],
)
def test_a_bad_line_is_pointed_out(tmp_path, line, text, cause):
    with pytest.raises(InputError, match=cause):
        skeleton(tmp_path, [*LINES[:line], text, *LINES[line + 1 :]])
