import pytest
from recording_samples import points_table, read, save

from emotion_perception.errors import InputError


def table(path, names, rows):
    """Each row: its time, how far its person stands aside in metres, and the named cells."""
    header, cells = (row[1:] for row in points_table([0]))
    lines = [["time", *header, *names]]
    for time, aside, *others in rows:
        moved = [f"{float(c) + aside * (i % 3 == 0):.4f}" for i, c in enumerate(cells)]
        lines.append([str(time), *moved, *map(str, others)])
    return save(path / "a.csv", lines)


def ids(path, **options):
    return ["".join(person.id for person in frame.people) for frame in read(path, **options)]


@pytest.mark.parametrize("name", ["Identity", "track_id", "trackingId", "Body ID"])
def test_ids_are_found_under_the_names_that_trackers_use(tmp_path, name):
    rows = [(time, aside, aside) for time in (0, 0.1) for aside in (1, 2)]
    assert ids(table(tmp_path, [name], rows)) == ["12", "12"]


def test_neither_a_sessions_name_nor_a_rows_number_hides_the_trackers_id(tmp_path):
    rows = [(row // 2 / 10, row % 2, "p", row, row % 2) for row in range(4)]
    assert ids(table(tmp_path, ["person", "id", "track"], rows)) == ["01", "01"]


def test_a_flag_is_no_id(tmp_path):
    assert ids(table(tmp_path, ["face"], [(0, 0, 1), (0.1, 0, 0)])) == ["0", "0"]


def test_rows_sorted_by_person_are_put_in_order(tmp_path):
    rows = [(n / 10, 1, "a") for n in range(1, 4)] + [(n / 10, 2, "b") for n in range(3)]
    frames = read(path := table(tmp_path, ["person"], rows))
    assert ids(path) == ["b", "ab", "ab", "a"]
    assert [round(-body.positions[0, 0]) for body in frames[1].people] == [1, 2]


def test_a_clock_that_restarts_is_not_sorted(tmp_path):
    rows = [(time, 0, "a") for time in (5, 5.1, 0, 0.1)]
    assert read(table(tmp_path, ["person"], rows))[0].stamp_ns == 5 * 10**9


@pytest.mark.parametrize(
    "rows",
    [
        [(time / 10, aside) for time in range(3) for aside in (0, 1)],
        [(time / 10, aside) for time in range(3) for aside in (0, 0.01)],
        [(time / 10, aside) for aside in (0, 1) for time in range(3)],
        [*((time / 10, 0) for time in range(50)), (4.9, 1)],
    ],
)
@pytest.mark.parametrize("fps", [0, 10])
def test_several_people_without_ids_are_refused(tmp_path, rows, fps):
    with pytest.raises(InputError, match="no id column"):
        read(table(tmp_path, [], rows), fps=fps)


def test_a_stamp_that_repeats_once_is_no_second_person(tmp_path):
    rows = [*((time / 10, 0) for time in range(9)), (0.8, 0.01)]
    assert set(ids(table(tmp_path, [], rows))) == {"0"}


def test_times_cut_to_whole_seconds_need_a_rate(tmp_path):
    path = table(tmp_path, [], [(row // 10, row / 1000) for row in range(30)])
    with pytest.raises(InputError, match="finer times or --fps"):
        read(path)
    assert [frame.stamp_ns for frame in read(path, fps=10)] == [n * 10**8 for n in range(30)]
