import cv2
import numpy as np
import pytest
from filming import EPOCH_NS, PERIOD_NS, Driver, assert_same_frames, azure_joints, ids, read_clip
from rosbags.typesys import Stores, get_typestore

from emotion_perception.errors import InputError
from emotion_perception.recordings import ReadOptions, open_recording
from emotion_perception.recordings.bags.camera_topics import find_camera
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.tracking.camera import Intrinsics
from emotion_perception.tracking.tracker import Tracker

driver = Driver()
BLANK = np.zeros((6, 8, 3), np.uint8)
STAMPS = [EPOCH_NS + i * PERIOD_NS for i in range(3)]


def read(path, **options):
    return list(open_recording(path, ReadOptions(cache_mb=0, **options)).frames())


def bag_of(folder, topics):
    """Take {topic: "encoding frame"}, with the encoding "info" for a CameraInfo."""

    def message(encoding, _, frame_id):
        if encoding == "info":
            return driver.info(Intrinsics.nominal(8, 6, 60), frame_id=frame_id)
        return driver.image(BLANK, encoding, frame_id=frame_id)

    messages = [(topic, 1, message(*text.partition(" "))) for topic, text in topics.items()]
    return Bag(driver.bag(folder, messages))


@pytest.mark.parametrize("ros1", [False, True])
def test_a_bag_of_images_gives_what_the_tracker_gives(data, tmp_path, ros1):
    images, camera = read_clip(data / "rgbd/two-people")
    driver, tracker = Driver(ros1), Tracker()
    messages, expected = [], []
    for stamp_ns, (colour, depth) in zip(STAMPS, images, strict=False):
        messages += [
            ("/color/image_raw", stamp_ns, driver.image(colour, "rgb8", stamp_ns)),
            ("/depth/image_raw", stamp_ns + 150_000_000, driver.image(depth, "16UC1", stamp_ns)),
        ]
        expected += tracker.step(stamp_ns, colour, depth, camera, "camera")
    messages.append(("/color/camera_info", EPOCH_NS + 10**9, driver.info(camera)))
    assert expected[0].people[0].space == "metric"
    assert_same_frames(read(driver.bag(tmp_path, messages)), expected)


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (
            {
                "/camera/camera/color/image_raw": "rgb8 color",
                "/camera/camera/aligned_depth_to_color/image_raw": "16UC1 color",
                "/camera/camera/color/camera_info": "info color",
            },
            {
                "/camera/camera/depth/image_rect_raw": "16UC1 depth",
                "/camera/camera/depth/camera_info": "info depth",
                "/camera/camera/infra1/image_rect_raw": "mono8 infra",
            },
        ),
        (
            {
                "/kinect2/qhd/image_color_rect": "bgr8 rgb",
                "/kinect2/qhd/image_depth_rect": "16UC1 rgb",
                "/kinect2/qhd/camera_info": "info rgb",
            },
            {
                "/kinect2/hd/image_color": "bgr8 rgb",
                "/kinect2/hd/image_depth_rect": "16UC1 rgb",
                "/kinect2/qhd/image_mono_rect": "mono8 rgb",
                "/kinect2/sd/image_color_rect": "bgr8 ir",
                "/kinect2/sd/image_ir": "16UC1 ir",
            },
        ),
        (
            {
                "/rgb/image_raw": "bgra8 rgb",
                "/depth_to_rgb/image_raw": "32FC1 rgb",
                "/depth_to_rgb/camera_info": "info rgb",
            },
            {"/rgb_to_depth/image_raw": "bgra8 depth", "/depth/image_raw": "32FC1 depth"},
        ),
    ],
    ids=["realsense", "kinect_v2", "azure_kinect"],
)
def test_the_usual_drivers_topics_are_found(tmp_path, wanted, others):
    assert find_camera(bag_of(tmp_path, others | wanted), ReadOptions()) == tuple(wanted)


def test_depth_that_is_not_registered_is_used_only_on_request(tmp_path, caplog):
    bag = bag_of(tmp_path, {"/image_raw": "rgb8", "/depth/image_raw": "16UC1 kinect_depth"})
    assert find_camera(bag, ReadOptions()).depth is None
    assert "--depth-topic" in caplog.text
    assert find_camera(bag, ReadOptions(depth_topic="depth/image_raw")).depth == "/depth/image_raw"


def test_of_two_cameras_the_user_chooses(tmp_path):
    kinds = {"rgb/image": "rgb8 camera", "depth/image": "16UC1 camera"}
    bag = bag_of(tmp_path, {f"/{robot}/{t}": kind for robot in "ab" for t, kind in kinds.items()})
    with pytest.raises(InputError, match="--colour-topic"):
        find_camera(bag, ReadOptions())
    with pytest.raises(InputError, match=r"no images on /c\. It has: /a/depth/image"):
        find_camera(bag, ReadOptions(colour_topic="/c"))
    for options in (ReadOptions(colour_topic="/b/rgb/image"), ReadOptions(namespace="/b")):
        assert find_camera(bag, options) == ("/b/rgb/image", "/b/depth/image", None)


def test_images_without_stamps_take_the_bags_and_bad_ones_are_counted(tmp_path, caplog):
    messages = [("/image_raw", ns, driver.image(BLANK, "rgb8", 0)) for ns in STAMPS]
    messages[1][2].height = 100
    frames = read(driver.bag(tmp_path, messages), tracker="bodies=false")
    assert [frame.stamp_ns for frame in frames] == STAMPS[::2]
    assert "1 bad messages" in caplog.text


def test_a_bag_with_no_readable_image_says_why(tmp_path):
    with pytest.raises(InputError, match=r"none of the bag's messages.*hsv"):
        read(driver.bag(tmp_path, [("/image", 1, driver.image(BLANK, "hsv"))]))


def test_azure_markers_are_bodies_but_other_markers_only_on_request(tmp_path):
    arrays = [driver.markers({2: np.ones((32, 3))}, EPOCH_NS), driver.markers({})]
    for topic, options in [("/body_tracking_data", {}), ("/skeletons", {"layout": "azure_kinect"})]:
        messages = [(topic, ns, array) for ns, array in zip(STAMPS, arrays, strict=False)]
        path = driver.bag(tmp_path / topic[1:], messages)
        frames = read(path, **options)
        assert [(f.stamp_ns, ids(f)) for f in frames] == [(STAMPS[0], ["body2"]), (STAMPS[1], [])]
    with pytest.raises(InputError, match="/skeletons"):
        read(path)


@pytest.mark.parametrize("distribution", [Stores.ROS2_FOXY, Stores.ROS2_GALACTIC])
def test_azure_markers_of_older_distributions_are_read(tmp_path, distribution):
    old = Driver()
    old.store = get_typestore(distribution)
    markers = old.markers({3: azure_joints((0, 0, 2))})
    (frame,) = read(old.bag(tmp_path, [("/body_tracking_data", 1, markers)]))
    assert frame.people[0].positions[0, 2] == pytest.approx(2, abs=0.02)


def test_faces_in_an_azure_bag_get_their_bodies_ids(data, tmp_path):
    images, camera = read_clip(data / "rgbd/one-person")
    head = azure_joints([-0.2, -0.8, 2.1])
    messages = [("/rgb/camera_info", EPOCH_NS, driver.info(camera))]
    for ns, (colour, _) in zip(STAMPS, images, strict=False):
        jpeg = cv2.imencode(".jpg", colour[..., ::-1])[1]
        messages += [
            (
                "/rgb/image_raw/compressed",
                ns,
                driver.compressed(jpeg, "bgra8; jpeg compressed bgr8", ns),
            ),
            ("/body_tracking_data", ns + 50_000_000, driver.markers({9: head}, ns)),
        ]
    frames = read(driver.bag(tmp_path, messages))
    assert [(f.stamp_ns, f.modality) for f in frames] == [
        (ns, m) for ns in STAMPS for m in ("body", "face")
    ]
    assert ids(frames[-2]) == ids(frames[-1]) == ["body9"]
