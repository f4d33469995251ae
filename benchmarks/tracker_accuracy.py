"""The camera tracker's steadiness, and its distance from MediaPipe's own runtime.

MediaPipe needs an environment of its own, which `make bench ONLY=images` makes.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.recordings import ReadOptions, open_recording
from emotion_perception.tracking.camera import Colour, Depth
from emotion_perception.tracking.sensors.decoding import colour_from_file, depth_from_file
from emotion_perception.tracking.tracker import Intrinsics, Tracker, TrackerSettings

FPS = 30
"""The clips have no times, and this is the rate that MediaPipe assumes."""

FOREARMS = ((13, 15), (14, 16))
LINES = ((15, 13, 11, 12, 14, 16), (27, 25, 23, 11), (28, 26, 24, 12), (23, 24))
COLOURS = ((0, 255, 0), (0, 200, 255), (255, 0, 255))


class Clip(NamedTuple):
    colours: list[Colour]
    depths: list[Depth]
    camera: Intrinsics

    @classmethod
    def read(cls, folder: Path) -> Clip:
        return cls(
            [colour_from_file(file.read_bytes()) for file in sorted(folder.glob("color/*"))],
            [depth_from_file(file.read_bytes()) for file in sorted(folder.glob("depth/*"))],
            Intrinsics(**json.loads((folder / "camera.json").read_text())),
        )

    def track(self, tracker: Tracker) -> list[list[Frame]]:
        tracker.reset()
        return [
            tracker.step(number * NS_PER_S // FPS, colour, depth, self.camera)
            for number, (colour, depth) in enumerate(zip(self.colours, self.depths, strict=True))
        ]


def report_steadiness(name: str, steps: list[list[Frame]]) -> None:
    for person_id in sorted({p.id for step in steps for frame in step for p in frame.people}):
        bodies, faces = (
            np.array([p.positions for frame in frames for p in frame.people if p.id == person_id])
            for frames in zip(*steps, strict=True)
        )
        print(f"{name}, {person_id}: body in {len(bodies)}, face in {len(faces)} of {len(steps)}")
        for elbow, wrist in FOREARMS:
            lengths = np.linalg.norm(bodies[:, elbow] - bodies[:, wrist], axis=1)
            low, middle, high = np.percentile(lengths, [5, 50, 95])
            print(f"  forearm {middle:.3f} m, 5th to 95th percentile {(high - low) / middle:.1%}")


def report_crops(data: Path) -> None:
    files = sorted(data.glob("face-fer2013/validation/*/*"))
    options = ReadOptions(crops=True, cache_mb=0)
    found = sum(len(f.people) for file in files for f in open_recording(file, options).frames())
    print(f"FER2013 validation: a mesh on {found} of {len(files)} crops")


def report_agreement(clip: Clip, solutions: Any) -> None:
    size = (clip.camera.width, clip.camera.height)
    for smooth in (True, False):
        with solutions.holistic.Holistic(smooth_landmarks=smooth) as holistic:
            results = [holistic.process(colour) for colour in clip.colours]
        steps = clip.track(Tracker(TrackerSettings(smoothing=float(smooth))))
        for index, field in enumerate(("pose_landmarks", "face_landmarks")):
            errors = [
                clip.camera.pixels(step[index].people[0].positions)
                - np.multiply([(point.x, point.y) for point in theirs.landmark], size)
                for step, result in zip(steps, results, strict=True)
                if (theirs := getattr(result, field)) and step[index].people
            ]
            median, high = np.percentile(np.linalg.norm(errors, axis=2), [50, 90])
            print(
                f"{field}, filters {'on' if smooth else 'off'}: {median:.2f} px from Holistic, "
                f"90th percentile {high:.2f}, in {len(errors)} frames"
            )


def draw(colour: Colour, frames: list[Frame], camera: Intrinsics) -> Any:
    picture = cv2.cvtColor(colour, cv2.COLOR_RGB2BGR)
    for frame in frames:
        for person in frame.people:
            ink = COLOURS[int(person.id.removeprefix("person")) % len(COLOURS)]
            pixels = camera.pixels(person.positions).round().astype(np.int32)
            if frame.modality == "body":
                cv2.polylines(picture, [pixels[list(line)] for line in LINES], False, ink, 2)
                cv2.putText(picture, person.id, pixels[23].tolist(), 0, 0.6, ink, 2)
            else:
                cv2.polylines(picture, list(pixels[::2, None]), True, ink)
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", nargs="?", type=Path, default=os.environ.get("EMOTION_PERCEPTION_DATA")
    )
    parser.add_argument("--picture", type=Path, help="draw the points over some frames, as a PNG")
    arguments = parser.parse_args()
    if not arguments.data:
        parser.error("name the folder of recordings here, or in EMOTION_PERCEPTION_DATA")
    cv2.setNumThreads(1)

    clips = {
        name: Clip.read(arguments.data / "rgbd" / name) for name in ("one-person", "two-people")
    }
    rows = []
    for name, clip in clips.items():
        steps = clip.track(Tracker())
        report_steadiness(name, steps)
        shown = np.linspace(0, len(steps) - 1, 5).astype(int)[1:4]
        rows.append(np.hstack([draw(clip.colours[i], steps[i], clip.camera) for i in shown]))
    if arguments.picture:
        cv2.imwrite(str(arguments.picture), np.vstack(rows))
    report_crops(arguments.data)

    if importlib.util.find_spec("mediapipe"):
        from mediapipe import solutions

        report_agreement(clips["one-person"], solutions)
    else:
        print("MediaPipe is not installed, so nothing was compared: use make bench ONLY=images")


if __name__ == "__main__":
    main()
