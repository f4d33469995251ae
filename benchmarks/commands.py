"""The command line as users run it, start-up included, on small and large inputs."""

from __future__ import annotations

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import best_times, duration, faster, within
from benchmarks.tables import line, table
from emotion_perception.points import puppet
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.layouts import AZURE_KINECT
from emotion_perception.recordings import open_recording, write_recording

FPS = 30
COMMAND = "import emotion_perception.cli.main as cli; assert cli.main() == 0"
PEAK_KB = """
import atexit, pathlib
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(status.read_text().partition("VmHWM:")[2].split()[0]))
"""
DECODE = """
import sys, pathlib, rosbags.highlevel
with rosbags.highlevel.AnyReader([pathlib.Path(sys.argv[1])]) as bag:
    for connection, _, raw in bag.messages():
        bag.deserialize(raw, connection.msgtype)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    lines: list[bytes]


def run(*arguments: object, program: str = COMMAND, **environment: str) -> Run:
    with tempfile.TemporaryFile() as output:
        command = [sys.executable, "-c", PEAK_KB + program, *map(str, arguments)]
        began = time.perf_counter()
        subprocess.run(command, stdout=output, env=os.environ | environment, check=True)
        seconds = time.perf_counter() - began
        output.seek(0)
        *lines, peak_kb = output
    return Run(seconds, int(peak_kb) / 1024, lines)


def visit(data: Path, minutes: float, *, face: bool = False) -> Iterator[Frame]:
    """One person who is nearly always moving: real recordings, end to end, over and over."""

    def people(pattern: str) -> Iterator[tuple]:
        files = sorted(data.glob(pattern))
        return itertools.cycle(f.people for file in files for f in open_recording(file).frames())

    bodies, faces = people("kinect1-precog/*.csv"), people("face-ravdess/0*-01.csv")
    for index in range(round(minutes * 60 * FPS)):
        stamp_ns = NS_PER_S + index * NS_PER_S // FPS
        yield Frame("body", stamp_ns, next(bodies))
        if face:
            yield Frame("face", stamp_ns, next(faces))


def long_bags(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, face in (("body", False), ("body and face", True)):
            write_recording(bag := Path(folder, name), visit(data, 60, face=face))
            ours_s, floor_s = best_times(
                lambda bag=bag: run("annotate", bag),
                lambda bag=bag: run(bag, program=DECODE),
            )
            within(f"`annotate`, an hour of one {name}", ours_s, "only decoding", floor_s, 3)


def two_cores(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_recording(bag := Path(folder, "bag"), visit(data, 30))
        alone, spread = (run("annotate", *[bag] * 24, *jobs) for jobs in (("-j", 1), ("-j", 2)))
        assert alone.lines == spread.lines
        faster(
            "`annotate`, 24 half-hour bags on two cores",
            spread.seconds,
            "one core",
            alone.seconds,
            1.8,
        )


def study(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_recording(first := Path(folder, "0.mcap"), visit(data, 0.5, face=True))
        bags = [first, *(shutil.copy(first, Path(folder, f"{i}.mcap")) for i in range(1, 100))]
        manifest, events = Path(folder, "study.csv"), Path(folder, "events.csv")
        rows = (f"{bag},p{i // 4},c{i % 4}\n" for i, bag in enumerate(bags))
        manifest.write_text("path,person,condition\n" + "".join(rows))
        jokes = (f"{bag},{time_s},joke\n" for bag in bags for time_s in range(3, 25, 5))
        events.write_text("path,time,event\n" + "".join(jokes))
        options = "--by", "person,condition", "--events-from", events, "-j", 1
        ours = run("summarize", manifest, *options, "--report", Path(folder, "study.html"))
        floor = run("annotate", *bags, "-j", 1)
        work = "`summarize --report`, 100 half-minute bags of body and face"
        within(work, ours.seconds, "`annotate`", floor.seconds, 1.5)


def start_up(data: Path) -> None:
    take = data / "kinect1-precog/Seq1_1.csv"
    table("Start-up", "Time")
    for name, arguments in {
        "`--help`": ("--help",),
        "`info`, a model": ("info", "default"),
        "`info`, a short recording": ("info", take),
        "`annotate`, a short recording": ("annotate", take),
    }.items():
        line(name, duration(best_times(lambda a=arguments: run(*a))[0]))
    with tempfile.TemporaryDirectory() as cache:
        cold = run("annotate", take, NUMBA_CACHE_DIR=cache)
    line("The same, the first time, while numba compiles", duration(cold.seconds))


def growth(data: Path) -> None:
    """Each reader and command on the usual size of input, and on ten times that."""
    table("Work", "Usual size", "Ten times that")
    with tempfile.TemporaryDirectory() as folder:
        sizes = [_inputs(data, Path(folder, str(times)), times) for times in (1, 10)]
        for name in sizes[0]:
            runs = [run(*inputs[name]) for inputs in sizes]
            cells = (f"{duration(each.seconds)}, {each.megabytes:.0f} MB" for each in runs)
            line(name, *cells)


def _inputs(data: Path, folder: Path, times: int) -> dict[str, tuple]:
    """The usual recording is 5 minutes at 30 Hz, and the usual study 80 clips of 6 people."""
    frames = list(visit(data, 5 * times))
    files = {suffix: folder / f"take{suffix}" for suffix in (".mcap", ".db3", ".bag", ".csv")}
    for file in files.values():
        write_recording(file, frames)
    np.save(folder / "take.npy", [frame.people[0].positions * (-1, -1, 1) for frame in frames])
    jobs: dict[str, tuple] = {f"`info`, {suffix}": ("info", file) for suffix, file in files.items()}
    jobs["`info`, .npy"] = ("info", folder / "take.npy", "--fps", FPS)
    for name, file in _repeated_files(data, folder, len(frames)).items():
        jobs[f"`info`, {name}"] = ("info", file)
    header, *rows = (data / "body-mpi/manifest.csv").read_text().splitlines()
    manifest = folder / "manifest.csv"
    chosen = (f"{data.resolve()}/body-mpi/{row}" for row in rows[:: 10 // times])
    manifest.write_text("\n".join([header, *chosen]))
    study = (manifest, "--method", "stats_ridge", "-j", 1)
    return jobs | {
        "`segment`": ("segment", files[".mcap"]),
        "`annotate`": ("annotate", files[".mcap"]),
        "`convert` to CSV": ("convert", files[".mcap"], folder / "out.csv"),
        "`classify`": ("classify", manifest, "-j", 1),
        "`summarize`": ("summarize", manifest, "--by", "label", "-j", 1),
        "`label`": ("label", manifest, "-o", folder / "label.html", "-j", 1),
        "`merge`": (
            "merge",
            manifest,
            shutil.copy(manifest, folder / "other.csv"),
            "-o",
            folder / "merged.csv",
        ),
        "`train`": ("train", *study, "-o", folder / "model.npz"),
        "`evaluate`": ("evaluate", *study),
    }


def _repeated_files(data: Path, folder: Path, count: int) -> dict[str, Path]:
    """Files of the formats that we only read, lengthened to `count` frames."""

    def lengthened(source: Path, header_lines: int, row: str = "{text}", times: int = 0) -> Path:
        """`row` renumbers a line, and `rest` is what follows its first `times` cells."""
        lines = source.read_text().splitlines()
        header = [f"Frames: {count}" if text.startswith("Frames:") else text for text in lines]
        body = zip(range(count), itertools.cycle(lines[header_lines:]))
        rows = (
            row.format(
                text=text,
                i=i,
                time=i / FPS,
                ticks=i * 333_333,
                rest=re.split("[,\t]", text, maxsplit=times)[-1],
            )
            for i, text in body
        )
        (folder / source.name).write_text("\n".join([*header[:header_lines], *rows]))
        return folder / source.name

    bvh = data / "formats/bvh-idle/003.bvh"
    skeletons = json.loads((data / "formats/kinect2-kinectron/skeleton.json").read_text())
    timed = zip(range(count), itertools.cycle(skeletons))
    (folder / "take.json").write_text(
        json.dumps([s | {"record_timestamp": 33 * i} for i, s in timed])
    )
    joints = np.nan_to_num(puppet.in_layout(puppet.placed(puppet.body()), AZURE_KINECT)) * 1000
    bodies = [{"body_id": 1, "joint_positions": joints.tolist()}]
    frames = [{"bodies": bodies, "timestamp_usec": 33_333 * i} for i in range(count)]
    (folder / "azure.json").write_text(
        json.dumps({"frames": frames, "joint_names": AZURE_KINECT.points})
    )
    return {
        "BVH": lengthened(bvh, bvh.read_text().partition("Frame Time")[0].count("\n") + 1),
        "PRECOG": lengthened(data / "kinect1-precog/Seq1_1.csv", 1),
        "OpenFace": lengthened(
            data / "face-ravdess/01-01-03-01-01-01-01.csv", 1, "{i},{time},{rest}", 2
        ),
        "Kinect, no header": lengthened(
            data / "formats/kinect2-headerless/wave.csv", 0, "{ticks},{rest}", 1
        ),
        "Qualisys-style": lengthened(
            data / "formats/kinect2-qualisys/trial7.tsv", 12, "{i}\t{time}\t{rest}", 2
        ),
        "Azure JSON": folder / "azure.json",
        "Kinectron JSON": folder / "take.json",
    }


if __name__ == "__main__":
    for part in (long_bags, two_cores, study, start_up, growth):
        part(Path(sys.argv[1]))
