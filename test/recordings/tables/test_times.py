import pytest
from recording_samples import points_table, read, save

from emotion_perception.errors import InputError

EVEN = [0, 40_000_000, 80_000_000]


def stamps(tmp_path, times, name="time", **options):
    rows = points_table(times)
    rows[0][0] = name
    return [frame.stamp_ns for frame in read(save(tmp_path / "a.csv", rows, "\t"), **options)]


def elapsed(*arguments, **options):
    found = stamps(*arguments, **options)
    return [stamp - found[0] for stamp in found]


@pytest.mark.parametrize(
    "times",
    [
        [48645214.5929, 48645254.5929, 48645294.5929],
        [1790000000000, 1790000000040, 1790000000080],
        [5, 40005, 80005],
        [0, 400000, 800000],
        [638500000000000000, 638500000000400000, 638500000000800000],  # .NET's DateTime.Ticks.
        [1790000000000000001, 1790000000040000001, 1790000000080000001],
        ["2024-05-01 23:59:59.960", "2024-05-02 00:00:00", "2024-05-02 00:00:00.040"],
        ["01/05/2024 11:59:59.96 PM", "02/05/2024 12:00:00.00 AM", "02/05/2024 12:00:00.04 AM"],
        ["1 May 2024 13:05:00,00", "1 May 2024 13:05:00,04", "1 May 2024 13:05:00,08"],
        ["13:05:00:000", "13:05:00:040", "13:05:00:080"],
        ["59:59.96", "00:00.00", "00:00.04"],
        ["0 days 00:00:00", "0 days 00:00:00.040000", "0 days 00:00:00.080000"],
    ],
)
def test_times_are_read_as_trackers_write_them(tmp_path, times):
    assert elapsed(tmp_path, times) == EVEN


def test_a_date_keeps_its_place_in_time(tmp_path):
    assert stamps(tmp_path, ["1970-01-02T05:30:01.5+05:30"]) == [86_401_500_000_000]


def test_a_unit_that_is_not_plain_must_be_named(tmp_path):
    times = [0, 100_000, 200_000]
    with pytest.raises(InputError, match=r"10 fps in us or 100 fps in ticks.*--time-unit"):
        stamps(tmp_path, times)
    assert stamps(tmp_path, times, time_unit="ticks")[1] == 10**7
    assert stamps(tmp_path, times, "Timestamp (usec)")[1] == 10**8
    assert stamps(tmp_path, times, fps=10)[1] == 10**8


def test_a_rate_that_no_tracker_has_is_refused_until_the_user_gives_one(tmp_path):
    with pytest.raises(InputError, match="1000 fps"):
        stamps(tmp_path, [0, 0.001, 0.002])
    assert stamps(tmp_path, [0, 0.001, 0.002], fps=25) == EVEN


def test_the_users_rate_wins_and_says_so(tmp_path, caplog):
    assert stamps(tmp_path, [0, 0.1, 0.2], fps=25) == EVEN
    assert "say 10 fps" in caplog.text


def test_times_that_agree_with_the_users_rate_keep_their_gaps(tmp_path, caplog):
    assert stamps(tmp_path, [7, 7.04, 7.08, 9], fps=25)[-1] == 9 * 10**9
    assert not caplog.text


@pytest.mark.parametrize(("name", "cell"), [("date", "2024-05-01"), ("time", "")])
def test_a_column_with_no_times_leaves_it_to_the_users_rate(tmp_path, name, cell):
    assert stamps(tmp_path, [cell] * 3, name, fps=25) == EVEN


def test_a_time_that_is_none_is_pointed_out(tmp_path):
    with pytest.raises(InputError, match=r"line 3.*'2024-13-01 00:00:01'"):
        stamps(tmp_path, ["2024-12-01 00:00:00", "2024-13-01 00:00:01"])
