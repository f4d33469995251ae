import shutil

import cv2
import numpy as np
import pytest
from filming import PERIOD_NS, assert_same_frames, ids, read_clip
from PIL import Image

from emotion_perception.errors import InputError, SettingError
from emotion_perception.recordings import ReadOptions, open_recording
from emotion_perception.study.dataset import load_dataset
from emotion_perception.tracking.extra import litert
from emotion_perception.tracking.tracker import Tracker

BLANK = np.zeros((48, 64, 3), np.uint8)


def read(path, **options):
    return list(open_recording(path, ReadOptions(cache_mb=0, **options)).frames())


def film(path, images, fps, codec="mp4v"):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, images[0].shape[1::-1])
    for image in images:
        video.write(image[..., ::-1].copy())
    video.release()
    return path


def test_a_still_image_is_one_frame_whatever_was_read_before(data):
    clips = data / "rgbd"
    bodies, faces = read(clips / "two-people/color/000.jpg")
    assert ids(bodies) == ids(faces) == ["person1", "person2"]
    assert ids(read(clips / "one-person/color/000.jpg")[0]) == ["person1"]
    assert_same_frames(read(clips / "two-people/color/000.jpg"), [bodies, faces])


def test_crops_give_faces_and_do_not_load_the_network_again(data, monkeypatch):
    first, *others = sorted((data / "face-fer2013/validation/happy").iterdir())[:4]
    assert open_recording(first, ReadOptions(crops=True)).modalities == ("face",)
    read(first, crops=True)
    monkeypatch.delattr(litert, "Interpreter")
    for file in others:
        (frame,) = read(file, crops=True)
        assert [person.layout.name for person in frame.people] == ["face_mesh"]


def test_stills_with_no_face_get_one_warning_that_names_crops(tmp_path, caplog):
    cv2.imwrite(str(tmp_path / "blank.png"), BLANK)
    (tmp_path / "rows.csv").write_text("path\nblank.png\nblank.png\n")

    load_dataset(tmp_path / "rows.csv", ReadOptions(cache_mb=0))

    (warning,) = (text for text in caplog.messages if "weights" not in text)
    assert "no face was found in 2 images" in warning
    assert "--crops" in warning


def test_a_blank_crop_is_a_frame_with_nobody(tmp_path):
    cv2.imwrite(str(tmp_path / "blank.PNG"), BLANK)
    assert [frame.people for frame in read(tmp_path / "blank.PNG", crops=True)] == [()]


@pytest.mark.parametrize("depth_name", ["{}.png", "depth_{}.png"])
def test_a_folder_of_frames_gives_what_the_tracker_gives(data, tmp_path, depth_name):
    clip = data / "rgbd/two-people"
    images, camera = read_clip(clip)
    shutil.copy(clip / "camera.json", tmp_path)
    (tmp_path / "RGB").mkdir()
    (tmp_path / "depth").mkdir()
    for index, number in enumerate((8, 9, 10)):
        shutil.copy(clip / f"color/00{index}.jpg", tmp_path / f"RGB/{number}.jpg")
        shutil.copy(clip / f"depth/00{index}.png", tmp_path / "depth" / depth_name.format(number))
    tracker = Tracker()
    expected = [f for i in range(3) for f in tracker.step(i * PERIOD_NS, *images[i], camera)]
    assert_same_frames(read(tmp_path, fps=10), expected)


def test_a_video_has_its_own_times_unless_given_others(data, tmp_path):
    images, _ = read_clip(data / "rgbd/two-people")
    video = film(tmp_path / "clip.mp4", [colour for colour, _ in images[:4]], fps=10)
    frames = read(video, tracker="faces=false")
    assert [frame.stamp_ns for frame in frames] == [i * PERIOD_NS for i in range(4)]
    assert [person.space for person in frames[-1].people] == ["relative"] * 2
    assert read(video, fps=5, tracker="bodies=false")[-1].stamp_ns == 6 * PERIOD_NS


@pytest.mark.parametrize("name", ["a.jfif", "a.avif", "a.tga", "a.qoi", "jpeg.dat"])
def test_an_image_opens_whatever_its_suffix(data, tmp_path, name):
    with Image.open(data / "rgbd/one-person/color/000.jpg") as image:
        image.save(tmp_path / name, "JPEG" if "jpeg" in name else None)
    assert open_recording(tmp_path / name).format == "image"
    assert ids(read(tmp_path / name, tracker="bodies=false")[0]) == ["person1"]


@pytest.mark.parametrize(("name", "cause"), [("a.jpg", "damaged"), ("a.mp4", "not a video")])
def test_a_file_that_is_no_image_is_named(tmp_path, name, cause):
    (tmp_path / name).write_text("text")
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)


def test_what_a_folder_lacks_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "0.png"), BLANK)
    with pytest.raises(InputError, match="--fps"):
        read(tmp_path)
    with pytest.raises(SettingError, match="no setting is named 'face'"):
        read(tmp_path, fps=30, tracker="face=false")
    (tmp_path / "camera.json").write_text('{"fx": 600}')
    with pytest.raises(InputError, match=r"camera\.json: .*width, height, fx"):
        read(tmp_path, fps=30)
