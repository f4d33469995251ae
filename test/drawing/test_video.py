"""OpenCV's own FFmpeg reads back what PyAV wrote."""

import acting
import cv2
import numpy as np
import pytest
from filming import EPOCH_NS, PERIOD_NS, Driver

from emotion_perception.cli.main import main
from emotion_perception.drawing.painting import COLOURS
from emotion_perception.recordings import write_recording


def drawn(source, folder, *options):
    """The time and the RGB picture of each frame."""
    assert main(["annotate", str(source), "-o", str(folder / "out.mp4"), *options]) == 0
    return read(folder / "out.mp4")


def read(path):
    video, frames = cv2.VideoCapture(str(path)), []
    while (picture := video.read()[1]) is not None:
        frames.append((video.get(cv2.CAP_PROP_POS_MSEC) / 1000, picture[..., ::-1].astype("i2")))
    return frames


def changed(picture, original):
    """The share of pixels that differ by more than compression explains."""
    return (np.abs(picture - original).max(axis=2) > 60).mean()


def test_points_are_drawn_alone_at_their_own_times_in_their_labels_colour(tmp_path):
    smile = acting.pose("face", "happy", 2.0)
    takes = [acting.frames(lambda _: smile, 1, "face", fps=10, start_s=s) for s in (50, 3650)]
    write_recording(tmp_path / "take.mcap", [frame for take in takes for frame in take])

    frames = drawn(tmp_path / "take.mcap", tmp_path)

    tenths = np.arange(10) / 10
    assert [time_s for time_s, _ in frames] == pytest.approx([*tenths, *3600 + tenths], abs=1e-3)
    assert (np.abs(frames[9][1] - COLOURS["happy"]).max(axis=2) < 20).sum() > 2000


def test_a_video_keeps_its_size_times_and_colours(data, tmp_path):
    source = data / "video-ordinary/signs/yes.mkv"

    frames, originals = drawn(source, tmp_path), read(source)

    assert [t for t, _ in frames] == pytest.approx(
        [t - originals[0][0] for t, _ in originals], abs=2e-3
    )
    picture, original = frames[40][1], originals[40][1]
    assert 0.01 < changed(picture, original) < 0.1
    assert np.abs(np.median(picture - original, axis=(0, 1))).max() <= 3


def test_a_bag_is_drawn_on_its_images_also_when_time_starts_again(one_person, tmp_path):
    (images, camera), driver = one_person, Driver()
    numbers = [*range(100, 108), *range(8)]
    messages = [("/camera/camera_info", EPOCH_NS, driver.info(camera))]
    for order, number in enumerate(numbers):
        for topic in ("/camera/image_raw", "/emotion/image"):
            image = driver.image(images[order][0], "rgb8", EPOCH_NS + number * PERIOD_NS)
            messages.append((topic, EPOCH_NS + order * PERIOD_NS, image))

    frames = drawn(driver.bag(tmp_path, messages), tmp_path)

    assert len(frames) == 16
    assert frames[-1][0] == pytest.approx(1.4, abs=0.05)
    assert all(0.005 < changed(frames[n][1], images[n][0]) < 0.1 for n in (7, 15))


def test_a_folder_of_odd_and_changing_sizes_gives_one_video(tmp_path):
    (tmp_path / "frames").mkdir()
    for number, size in enumerate([(33, 45), (33, 45), (60, 20)]):
        cv2.imwrite(str(tmp_path / f"frames/{number}.png"), np.full((*size, 3), 200, np.uint8))

    frames = drawn(tmp_path / "frames", tmp_path, "--fps", "5")

    assert [picture.shape for _, picture in frames] == [(32, 44, 3)] * 3


def test_the_drawing_never_replaces_its_own_video(tmp_path, capsys):
    path = tmp_path / "take.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 10, (64, 48))
    writer.write(np.zeros((48, 64, 3), np.uint8))
    writer.release()
    before = path.read_bytes()

    assert main(["annotate", str(path), "-o", str(path), "--overwrite"]) == 1

    assert "reads or writes it already" in capsys.readouterr().err
    assert path.read_bytes() == before
