import os
import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from emotion_perception.errors import InputError
from emotion_perception.recordings import open_recording
from emotion_perception.recordings.images.video import video_images

NOISE = np.random.default_rng(0).integers(0, 256, (120, 48, 64, 3), np.uint8)
CODECS = {**dict.fromkeys(("mp4", "mkv", "ts", "h264"), "libx264"), "avi": "mpeg4"}


def film(path, images=NOISE, first=0, pixel_aspect=1):
    suffix = path.suffix[1:]
    options = {"mp4": {"movflags": "faststart"}, "mkv": {"cluster_time_limit": "300"}}.get(suffix)
    with av.open(str(path), "w", options=options) as container:
        container.metadata["title"] = "cafe"
        stream = container.add_stream(CODECS[suffix], 30, options={"g": "10", "b": "300k"})
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        for number, image in enumerate(images, first):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("suffix", "first"), [*((suffix, 0) for suffix in CODECS), ("mkv", 3000), ("ts", 3000)]
)
def test_a_whole_video_starts_at_zero_and_gives_no_warning(tmp_path, caplog, suffix, first):
    stamps = [stamp for stamp, _ in video_images(film(tmp_path / f"a.{suffix}", NOISE[:9], first))]
    assert stamps == pytest.approx(np.arange(9) * 1e9 / 30, abs=1e6)
    assert not caplog.text


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_pixels_that_are_not_square_are_made_so(tmp_path, suffix):
    oval = cv2.ellipse(np.zeros_like(NOISE[0]), (32, 24), (10, 20), 0, 0, 360, (255,) * 3, -1)
    ((_, image),) = video_images(film(tmp_path / f"a.{suffix}", [oval] * 1, pixel_aspect=2))
    rows, columns = np.nonzero(image[..., 0] > 128)
    assert np.ptp(columns) == pytest.approx(np.ptp(rows), abs=2)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), lambda image: np.rot90(image, -1)),  # A phone that is held upright.
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda image: np.rot90(image, 2)),
        ((-1, 0, 0, 1), np.fliplr),
    ],
)
def test_a_turned_or_mirrored_video_is_shown_as_it_says(tmp_path, matrix, shown):
    path = film(tmp_path / "a.mp4", NOISE[:1])
    ((_, stored),) = video_images(path)
    content = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    np.testing.assert_array_equal(next(video_images(path))[1], shown(stored))


@pytest.mark.parametrize("share", [0.25, 0.9])
@pytest.mark.parametrize("suffix", CODECS)
def test_damage_costs_only_the_frames_there_and_gives_a_warning(tmp_path, caplog, suffix, share):
    path = film(tmp_path / f"a.{suffix}")
    with path.open("r+b") as file:
        file.seek(int(share * path.stat().st_size))
        file.write(bytes(4096))
    assert len(list(video_images(path))) > 95
    assert "damaged" in caplog.text


@pytest.mark.parametrize("share", [0.03, 0.25, 0.9])
def test_damage_does_not_cost_the_rest_of_an_mkvs_cluster(tmp_path, caplog, share):
    path = tmp_path / "a.mkv"
    with av.open(str(path), "w") as container:
        sound = container.add_stream("pcm_s16le", 3000, layout="mono")
        stream = container.add_stream("libx264", 30, options={"b": "300k", "sc_threshold": "0"})
        stream.codec_context.height, stream.codec_context.width = NOISE.shape[1:3]
        for number, image in enumerate(NOISE):
            samples = av.AudioFrame.from_ndarray(np.full((1, 100), 0xA3, np.int16), "s16", "mono")
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            samples.sample_rate, samples.pts, frame.pts = 3000, 100 * number, number
            container.mux([*sound.encode(samples), *stream.encode(frame)])
        container.mux(stream.encode())
    whole = dict(video_images(path))
    with path.open("r+b") as file:
        file.seek(int(share * path.stat().st_size))
        file.write(bytes(4096))

    stamps = [stamp for stamp, _ in video_images(path)]

    assert len(whole) - 12 < len(stamps) < len(whole)
    assert set(stamps) < whole.keys()
    assert "damaged" in caplog.text


def test_a_damaged_video_gives_the_same_warning_from_the_cache(tmp_path, caplog):
    path = film(tmp_path / "a.mp4", NOISE[:30])
    os.truncate(path, path.stat().st_size // 2)
    for _ in range(2):
        list(open_recording(path).frames())
    first, second = (record for record in caplog.records if "cut short" in record.message)
    assert (second.message, second.module) == (first.message, "cache")


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_video_that_is_cut_short_gives_what_is_there(tmp_path, caplog, suffix):
    path = film(tmp_path / f"a.{suffix}")
    os.truncate(path, path.stat().st_size // 2)
    assert 20 < len(list(video_images(path))) < 80
    assert "cut short" in caplog.text


@pytest.mark.parametrize("name", ["a.MTS", "a", "tcp:a%d.mp4", os.fsdecode(b"caf\xe9.mp4")])
def test_a_video_opens_whatever_its_name(tmp_path, name):
    path = film(tmp_path / "a.ts", NOISE[:3]).rename(tmp_path / name)
    assert open_recording(path).format == "video"
    assert len(list(video_images(path))) == 3


def test_a_tag_in_latin_1_does_no_harm(tmp_path):
    path = film(tmp_path / "a.avi", NOISE[:3])
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert len(list(video_images(path))) == 3


@pytest.mark.parametrize("text", ["ffconcat version 1.0\nfile a.ts\n", "some notes\n" * 200])
def test_neither_a_playlist_nor_text_is_a_video(tmp_path, text):
    film(tmp_path / "a.ts", NOISE[:3])
    (tmp_path / "a.nfo").write_text(text)
    with pytest.raises(InputError, match="not a video"):
        open_recording(tmp_path / "a.nfo")
