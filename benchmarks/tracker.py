"""The camera path's speed, beside MediaPipe's own runtime and fer.

The peers need an environment of their own, which `make bench ONLY=images` makes.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from benchmarks.measuring import best_times, duration, faster
from benchmarks.tables import line
from emotion_perception.models.file import load_models
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.recordings import ReadOptions, open_recording
from emotion_perception.recordings.images.video import video_images
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.tracker import Tracker

FPS = 30
SIZE = (640, 480)
CLIPS = {"a signer": "signs/student.mkv", "a talker": "talk/lbax4n.mpg"}
"""The signer moves his arms most of the time. The talker shows head and shoulders."""
CROWD = ("again", "bird", "eat", "hungry", "walk", "yes")

cpu_times = partial(best_times, least_rounds=2, clock=time.process_time)


def read(path: Path, count: int | None = None) -> list[Colour]:
    return [cv2.resize(image, SIZE) for _, image in islice(video_images(path), count)]


def to_and_fro(images: list[Colour], seconds: float) -> list[Colour]:
    return list(islice(cycle(images + images[-2:0:-1]), round(seconds * FPS)))


def write_video(images: list[Colour], path: Path) -> Path:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "veryfast"})
        stream.width, stream.height = SIZE
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    return path


def emotions(video: Path, models: Any, tracker: str = "") -> None:
    frames = open_recording(video, ReadOptions(cache_mb=0, tracker=tracker)).frames()
    assert sum(emotion.tracked for emotion in Pipeline(models).run(frames))


def beside_holistic(name: str, video: Path) -> None:
    from mediapipe import solutions

    def theirs() -> None:
        with solutions.holistic.Holistic() as holistic:
            for _, image in video_images(video):
                holistic.process(image)

    ours_s, theirs_s = cpu_times(partial(emotions, video, load_models()), theirs)
    faster(f"Video of {name} to emotions, CPU time", ours_s, "Holistic", theirs_s, 7)


def fastest_fer(images: list[Colour]) -> Any:
    """On TFLite, with the quickest Haar search that finds faces as often as its default does."""
    from fer.fer import FER

    def found(peer: Any) -> int:
        return sum(len(peer.find_faces(image)) > 0 for image in images)

    least = found(FER())
    peers = [
        FER(scale_factor=scale, min_neighbors=neighbours)
        for scale, neighbours in product((1.1, 1.2, 1.3), (1, 3, 5))
    ]
    peers = [peer for peer in peers if found(peer) >= least]
    jobs = [partial(lambda peer: list(map(peer.detect_emotions, images)), peer) for peer in peers]
    return peers[np.argmin(cpu_times(*jobs))]


def beside_fer(name: str, video: Path) -> None:
    def images() -> Iterator[Colour]:
        return (cv2.cvtColor(image, cv2.COLOR_RGB2BGR) for _, image in video_images(video))

    peer = fastest_fer(list(islice(images(), 0, 80, 10)))
    ours_s, theirs_s = cpu_times(
        partial(emotions, video, load_models(body="none"), "bodies=false"),
        lambda: list(map(peer.detect_emotions, images())),
    )
    faster(f"The same, {name}'s face alone", ours_s, "fer, tuned", theirs_s, 10)


def empty_room(room: list[Colour], person: list[Colour]) -> None:
    tracker = Tracker()

    def track(images: list[Colour]) -> None:
        tracker.reset()
        for number, image in enumerate(images):
            if tracker.throttle.wants(stamp_ns := number * NS_PER_S // FPS):
                tracker.step(stamp_ns, image)

    empty_s, one_s = cpu_times(partial(track, room), partial(track, person))
    against, share = f"A signer: {duration(one_s)}", empty_s / one_s
    target = "5%" if share <= 0.05 else "5%, missed"
    line("Tracking an empty room, CPU time", duration(empty_s), against, f"{share:.1%}", target)


def on_two_cores(video: Path) -> None:
    cores, models = sorted(os.sched_getaffinity(0)), load_models()

    def run(count: int) -> None:
        os.sched_setaffinity(0, cores[:count])  # The tracker's threads are made later.
        emotions(video, models)

    two_s, one_s = best_times(partial(run, 2), partial(run, 1), least_rounds=2)
    os.sched_setaffinity(0, cores)
    faster("Video of a signer on two cores", two_s, "One core", one_s, 1.7)


def crowd(videos: Path) -> list[Colour]:
    """Six signers in two rows, at 1280x720."""
    clips = [read(videos / f"signs/{name}.mkv", 45) for name in CROWD]
    tiles = [[cv2.resize(image, (480, 360))[:, 27:-27] for image in clip] for clip in clips]
    return [np.vstack([np.hstack(six[:3]), np.hstack(six[3:])]) for six in zip(*tiles, strict=True)]


def live(images: list[Colour]) -> None:
    """Take the newest image of a camera that runs by the clock, as a node does, but without ROS."""
    tracker, pipeline = Tracker(), Pipeline()
    pipeline.segmenter.warm_up()
    pipeline.classifier.warm_up()
    for frame in tracker.step(0, images[0]):
        pipeline.step(frame)
    bodies: Counter[str] = Counter()
    ages_s, number, lost = [], 0, 0
    began_s, began_cpu_s = time.perf_counter(), time.process_time()
    while (newest := max(int((time.perf_counter() - began_s) * FPS), number + 1)) < len(images):
        lost, number = lost + newest - number - 1, newest
        time.sleep(max(began_s + number / FPS - time.perf_counter(), 0))
        tracker.throttle.adapt(lost)
        if tracker.throttle.wants(stamp_ns := number * NS_PER_S // FPS):
            frames = tracker.step(stamp_ns, images[number])
            bodies.update(person.id for person in frames[0].people)
            if [emotion for frame in frames for emotion in pipeline.step(frame)]:
                ages_s.append(time.perf_counter() - began_s - number / FPS)
    seconds, age_s = len(images) / FPS, np.percentile(ages_s, 99)
    rate_hz = min(bodies.values()) / seconds
    met = len(bodies) == len(CROWD) and rate_hz > 14.5 and age_s < 0.15
    line(
        f"{len(bodies)} signers in a 30 Hz camera",
        f"{(time.process_time() - began_cpu_s) / seconds:.2f} cores",
        "Real time",
        f"{rate_hz:.1f} Hz each, verdicts {duration(age_s)} old at the 99th percentile",
        "15 Hz, 150 ms" + ("" if met else ", missed"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of recordings")
    parser.add_argument("--seconds", type=float, default=60, help="the length of each video")
    arguments = parser.parse_args()
    videos, seconds = arguments.data / "video-ordinary", arguments.seconds
    cv2.setNumThreads(1)
    clips = {name: to_and_fro(read(videos / path), seconds) for name, path in CLIPS.items()}
    with tempfile.TemporaryDirectory() as folder:
        files = {name: write_video(clips[name], Path(folder, f"{name}.mp4")) for name in clips}
        for compare, name in product((beside_holistic, beside_fer), files):
            compare(name, files[name])
        room = to_and_fro(read(videos / "three_visitors.mp4", 50), seconds)
        empty_room(room, clips["a signer"])
        on_two_cores(files["a signer"])
    live(to_and_fro(crowd(videos), seconds))


if __name__ == "__main__":
    main()
