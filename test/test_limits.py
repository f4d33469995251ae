"""Past each limit comes a refusal that names it, from a process with little memory and time."""

import bz2
import io
import json
import re
import resource
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import acting
import lz4.frame
import numpy as np
import pytest
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.rosbag2.storage_mcap import zstd

from emotion_perception import limits
from emotion_perception.messages import FRAME_TYPES
from emotion_perception.models.archive import FORMAT
from emotion_perception.points.frames import Frame
from emotion_perception.recordings import open_recording, write_recording
from emotion_perception.recordings.bags.types import message_builder, typestore

MEMORY_BYTES = 1 << 30
CPU_S = 30
"""Not wall time, so a busy machine fails no test."""

HUGE = 2 * MEMORY_BYTES
PIECE = bytes(1 << 24)
BODIES = FRAME_TYPES["body"]


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))

    # Each of a library's threads would count with its stack and buffers.
    command = ["env", "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1", sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)


def refusal(*arguments):
    result = capped("-m", "emotion_perception.cli", *arguments)
    assert result.returncode in (1, 2), result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr


def swelling(compress):
    """Little data that unpacks to more than the cap. These formats may be concatenated."""
    return compress(PIECE) * (HUGE // len(PIECE))


def body_message():
    return message_builder(False).frame(acting.acted("body", "sad", 0.03)[0])


def write_bag(path, raw, prepare=lambda writer: None):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
    prepare(writer)
    with writer:
        writer.write(writer.add_connection("/bodies", BODIES, typestore=typestore(False)), 1, raw)
    return path


def test_the_cap_stops_a_process_that_takes_too_much():
    assert "MemoryError" in capped("-c", f"bytearray({HUGE})").stderr


def test_every_limit_is_documented():
    page = (Path(__file__).parents[1] / "docs/reliability.md").read_text()

    assert set(re.findall(r"`(MAX_\w+)`", page)) == {n for n in vars(limits) if n.isupper()}


def test_the_largest_crowd_of_the_densest_faces_is_read(tmp_path):
    (face,) = acting.acted("face", "sad", 0.03)[0].people
    names = [f"{n:0{limits.MAX_NAME_LENGTH}}" for n in range(limits.MAX_PEOPLE)]
    ones = np.ones(len(face.positions), np.float32)
    people = tuple(type(face)(n, face.layout, face.space, face.positions, ones) for n in names)
    write_recording(tmp_path / "crowd.mcap", [Frame("face", 1, people)])

    (frame,) = open_recording(tmp_path / "crowd.mcap").frames()

    assert [person.id for person in frame.people] == names


@pytest.mark.parametrize(
    ("count", "change", "cause"),
    [
        (limits.MAX_PEOPLE + 1, {}, "65 people in one frame: the limit is 64"),
        (1, {"id": "x" * 257}, "longer than 256 characters"),
        (1, {"positions": np.zeros(300_000, np.float32)}, "needs 25 points"),
        (1, {"embedding": np.zeros(65, np.float32)}, "at most 64 numbers"),
        (20_000, {}, "a message is past the limit of 4 MB"),
    ],
)
def test_a_message_with_too_much_in_it(tmp_path, count, change, cause):
    message = body_message()
    for name, value in change.items():
        setattr(message.people[0], name, value)
    message.people = list(message.people) * count
    bag = write_bag(tmp_path / "bag", typestore(False).serialize_cdr(message, BODIES))

    assert cause in refusal("info", bag)


@pytest.mark.parametrize(
    ("count", "frames", "cause"),
    [(1, 54_000, "54000 frames: the limit is 60 s"), (257, 1, "257 segments at once: the limit")],
)
def test_segments_that_are_too_long_or_too_many(count, frames, cause):
    program = f"""
import numpy as np
from emotion_perception.messages import segments_from_message
from emotion_perception.pipeline.results import Segment, Segments
from emotion_perception.points.names import BODY_POINTS
from emotion_perception.recordings.bags.types import message_builder
one = Segment("a", 0, 1, True, "metric", np.zeros(({frames}, len(BODY_POINTS), 3), np.float32))
segments_from_message(message_builder(False).segments(Segments(1, {{}}, [one] * {count})))
"""
    assert cause in capped("-c", program).stderr


def test_a_page_with_too_much_data(tmp_path):
    program = f"""
from emotion_perception.pages.writing import write_page
write_page({str(tmp_path / "huge.html")!r}, "timeline", {{"data": "x" * {limits.MAX_PAGE_BYTES}}})
"""
    assert "a page may hold 256 MB" in capped("-c", program).stderr
    assert not list(tmp_path.iterdir())


def test_a_frame_rate_that_is_too_high():
    assert "fps must be from 0 to 10000" in refusal("info", "demo", "--fps=1e9")


@pytest.mark.parametrize(("name", "cut"), [("zstd", False), ("lz4", True)])
def test_an_mcap_chunk_that_unpacks_huge(tmp_path, name, cut):
    packed = swelling({"zstd": zstd.compress, "lz4": lz4.frame.compress}[name])
    writer = rosbag2.Writer(tmp_path / "bag", version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
    with writer:
        writer.storage.compression, writer.storage.compressor = name, lambda _: packed
        writer.write(writer.add_connection("/bodies", BODIES, typestore=typestore(False)), 1, b"")
    (path,) = (tmp_path / "bag").glob("*.mcap")
    path.write_bytes(path.read_bytes()[: -20 if cut else None])

    assert "unpacks past the limit of 256 MB" in refusal("info", path)


def test_a_ros1_chunk_that_unpacks_huge(tmp_path):
    packed = swelling(bz2.compress)
    writer = rosbag1.Writer(tmp_path / "old.bag")
    writer.compression_format, writer.compressor = "bz2", lambda _: packed
    with writer:
        writer.write(writer.add_connection("/bodies", BODIES, typestore=typestore(True)), 1, b"")

    assert "unpacks past the limit of 256 MB" in refusal("info", tmp_path / "old.bag")


@pytest.mark.parametrize("mode", ["MESSAGE", "FILE"])
def test_a_compressed_message_or_file_that_unpacks_huge(tmp_path, mode):
    def compress(writer):
        writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)

    sound = write_bag(
        tmp_path / "a", typestore(False).serialize_cdr(body_message(), BODIES), compress
    )
    assert len(list(open_recording(sound).frames())) == 1
    huge = write_bag(tmp_path / "b", bytes(limits.MAX_BAG_CHUNK_BYTES + 1), compress)

    assert re.search("(unpacks|swells) past the limit", refusal("info", huge))


def npy_header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f4", "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


@pytest.mark.parametrize("shape", [(10**12, 25, 3), (1, 10**12, 3)])
def test_an_array_that_claims_a_huge_shape(tmp_path, shape):
    (tmp_path / "huge.npy").write_bytes(npy_header(shape) + bytes(300))

    assert "not a whole .npy array" in refusal("info", tmp_path / "huge.npy", "--fps=30")


def model_with(path, model, name, pieces):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with zipfile.ZipFile(model) as old:
            archive.writestr("header.json", old.read("header.json"))
        with archive.open(name, "w") as file:
            file.writelines(pieces)
    return path


def test_a_model_that_unpacks_huge_whether_or_not_it_says_so(tmp_path, body_model):
    pieces = [PIECE] * (limits.MAX_MODEL_BYTES // len(PIECE))
    path = model_with(tmp_path / "huge.npz", body_model, "a.npy", pieces)
    assert "more than the limit of 1024 MB" in refusal("annotate", "demo", "--body-model", path)

    size = struct.pack("<I", limits.MAX_MODEL_BYTES)
    head, _, tail = path.read_bytes().rpartition(size)
    path.write_bytes(head + struct.pack("<I", 1000) + tail)
    assert "Bad CRC" in refusal("annotate", "demo", "--body-model", path)


def test_a_model_that_claims_a_huge_shape(tmp_path, body_model):
    path = model_with(tmp_path / "huge.npz", body_model, "a.npy", [npy_header((10**12,))])

    assert "truncated, damaged" in refusal("annotate", "demo", "--body-model", path)


def test_a_model_with_a_huge_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "huge.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        card = "x" * limits.MAX_MODEL_HEADER_BYTES
        archive.writestr("header.json", json.dumps({"format": FORMAT, "card": card}))

    assert "header is past the limit of 16 MB" in refusal("info", tmp_path / "huge.npz")


@pytest.mark.parametrize("size", [(9000, 9000), (16_385, 1)])
def test_an_image_that_is_too_large(tmp_path, size):
    Image.new("1", size).save(tmp_path / "huge.png")

    assert "limit" in refusal("annotate", tmp_path / "huge.png")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("wide.csv", lambda: "time," * 10**6, "a line is longer than"),
        ("long.bvh", lambda: "HIERARCHY\n" * 10**6, "in its first 20000 lines"),
        ("deep.json", lambda: "[" * 10**6, "nested deeper than the limit of 100"),
        (
            "deep.bvh",
            lambda: f"HIERARCHY ROOT a {{{' JOINT b {' * 999}\nFrame Time: 1\n",
            "100 deep",
        ),
    ],
)
def test_text_that_goes_on_too_long(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text())

    assert cause in refusal("info", tmp_path / name)


@pytest.mark.parametrize(
    ("verb", "count", "row", "cause"),
    [
        (
            "classify",
            10 * limits.MAX_MANIFEST_ROWS,
            "a.csv,,",
            "more rows than the limit of 500000",
        ),
        ("classify", 1, "a.csv,0,3601", "by at most 3600 seconds"),
        ("label", limits.MAX_LABELLED_ROWS + 1, "a.csv,,", "a page takes 10000"),
    ],
)
def test_a_manifest_that_asks_too_much(tmp_path, verb, count, row, cause):
    (tmp_path / "manifest.csv").write_text("path,start,end\n" + f"{row}\n" * count)
    output = ["-o", tmp_path / "page.html"] if verb == "label" else []

    assert cause in refusal(verb, tmp_path / "manifest.csv", *output)
