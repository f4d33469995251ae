import logging
import shutil
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from filming import assert_same_frames
from recording_samples import described, varied_frames

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame, TrackedPoints
from emotion_perception.points.layouts import BLAZEPOSE, FACE_MESH
from emotion_perception.recordings import ReadOptions
from emotion_perception.recordings.images import cache
from emotion_perception.recordings.images.cache import cached

NUMBERS = np.random.default_rng(0).random((468, 3), np.float32)
BODY = TrackedPoints("person1", BLAZEPOSE, "metric", NUMBERS[:33], NUMBERS[:33, 0])
FACE = TrackedPoints("person\n2", FACE_MESH, "relative", NUMBERS)
FRAMES = [Frame("body", 1, (BODY,), "camera"), Frame("face", 1, (FACE,)), Frame("body", 2)]


class Video:
    """A file, and a count of how often it was tracked."""

    def __init__(self, path, frames=FRAMES):
        self.path, self.frames, self.runs = path, frames, 0
        path.write_text("pixels")

    def read(self, **options):
        return cached(self.path, ReadOptions(**options), self._track)

    def _track(self):
        self.runs += 1
        for frame in self.frames:
            if frame is None:
                raise InputError("damaged")
            yield frame


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/emotion_perception/points"


@pytest.fixture
def video(tmp_path, folder):
    return Video(tmp_path / "a.mp4")


def test_the_second_reading_is_the_same_and_tracks_nothing(video, folder):
    assert_same_frames(list(video.read()), list(video.read()))
    assert video.runs == 1
    assert folder.stat().st_mode & 0o077 == 0


def test_every_field_of_a_frame_is_kept(video):
    video.frames = varied_frames()[:-2]
    list(video.read())
    assert described(video.read()) == described(video.frames)
    assert video.runs == 1


def test_another_file_or_setting_is_tracked_anew(video):
    list(video.read())
    list(video.read(tracker="smoothing=2"))
    video.path.write_text("other pixels")
    list(video.read())
    assert video.runs == 3


def test_new_weights_of_the_expression_network_are_tracked_anew(video, tmp_path, monkeypatch):
    copy = tmp_path / "installed"
    shutil.copytree(Path(cache.__file__).parents[2] / "tracking", copy / "tracking")
    monkeypatch.setattr(cache, "__file__", str(copy / "recordings/images/cache.py"))
    # Each reading is then like that of a new process.
    monkeypatch.setattr(cache, "_tracker_version", cache._tracker_version.__wrapped__)
    for _ in range(2):
        list(video.read())
    assert video.runs == 1

    weights = copy / "tracking/networks/expression.tflite"
    weights.write_bytes(weights.read_bytes()[::-1])
    list(video.read())
    assert video.runs == 2


def test_turned_off_it_keeps_nothing(video, folder):
    assert_same_frames(list(video.read(cache_mb=0)), FRAMES)
    assert not folder.exists()


def test_a_reader_that_stops_early_leaves_a_beginning_that_never_passes_for_the_whole(video):
    for _ in range(2):
        assert_same_frames(list(islice(video.read(), 2)), FRAMES[:2])
    assert video.runs == 1
    assert_same_frames(list(video.read()), FRAMES)


def test_a_failure_leaves_nothing(video, folder):
    video.frames = [*FRAMES, None]
    with pytest.raises(InputError):
        list(video.read())
    assert not list(folder.iterdir())


@pytest.mark.parametrize("stop", [None, 2])
def test_the_second_reading_gives_the_same_warnings(video, caplog, stop):
    def track():
        video.runs += 1
        try:
            yield from FRAMES
        finally:
            logging.getLogger("emotion_perception.recordings").warning("it is damaged")

    for _ in range(2):
        for _ in islice(cached(video.path, ReadOptions(), track), stop):
            logging.getLogger("emotion_perception.pipeline").warning("not the file's fault")
    assert caplog.messages.count("it is damaged") == 2
    assert caplog.messages.count("not the file's fault") == 2 * len(FRAMES[:stop])
    assert video.runs == 1


def test_no_damaged_byte_of_an_entry_changes_the_frames(video, folder):
    list(video.read())
    (entry,) = folder.iterdir()
    sound = entry.read_bytes()
    for at in (*range(70), *range(len(sound) - 200, len(sound))):
        entry.write_bytes(sound[:at] + bytes([sound[at] ^ 0x55]) + sound[at + 1 :])
        assert described(video.read()) == described(FRAMES)


@pytest.mark.parametrize("damage", [lambda b: b[:3000], lambda b: b[:3000] + b"1234" + b[3004:]])
def test_a_damaged_entry_is_made_again(video, folder, damage):
    list(video.read())
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert_same_frames(list(video.read()), FRAMES)
    assert video.runs == 2


def test_a_cache_that_cannot_be_written_costs_only_a_warning(video, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in the way")
    assert_same_frames(list(video.read()), FRAMES)
    assert "not cached" in caplog.text


def test_the_cache_stays_within_its_size_and_keeps_the_newest(tmp_path, folder):
    videos = [Video(tmp_path / f"{n}.mp4", FRAMES * 40) for n in range(12)]
    too_long = Video(tmp_path / "long.mp4", FRAMES * 400)
    for video in (*videos, too_long, videos[-1]):
        assert len(list(video.read(cache_mb=1))) == len(video.frames)
        assert sum(file.stat().st_size for file in folder.iterdir()) <= 2**20
    assert videos[-1].runs == 1
