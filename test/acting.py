"""Constructed people for tests: frames of a puppet, and small studies of several."""

import itertools

import numpy as np

from emotion_perception.models.method import Examples
from emotion_perception.pipeline.movements import MovementFinder
from emotion_perception.pipeline.settings import SegmenterSettings
from emotion_perception.points import demo, puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import NS_PER_S, RATE_HZ, Frame, TrackedPoints
from emotion_perception.points.layouts import FACE_68, KINECT_HD_FACE, KINECT_V2
from emotion_perception.points.names import JOINT
from emotion_perception.recordings import write_recording
from emotion_perception.study.dataset import Dataset, Take
from emotion_perception.study.manifest import Row

LAYOUTS = {"body": KINECT_V2, "face": KINECT_HD_FACE}
NOISE_M = {"body": 0.003, "face": 0.0002}
LABELS = ("angry", "happy", "sad")


def pose(modality, emotion, time_s):
    """Named points in the puppet's own axes, `time_s` into an act that lasts 4 s."""
    return demo.act(emotion, time_s)[modality == "face"]


def person(named, modality="body", person_id="a", layout=None, space="metric"):
    """Named points in optical axes, as a sensor would give them."""
    layout = layout or LAYOUTS[modality]
    return TrackedPoints(person_id, layout, space, puppet.in_layout(named, layout))


def frames(pose_at, seconds, modality="body", fps=30, start_s=1.0, noise_m=0.0, seed=0, **sensor):
    """Film `pose_at(time_s)`, which gives named points in the puppet's own axes."""
    random = np.random.default_rng(seed)
    result = []
    for index in range(round(seconds * fps)):
        named = puppet.placed(pose_at(index / fps))
        named += random.normal(0, noise_m, named.shape)
        stamp_ns = round((start_s + index / fps) * NS_PER_S)
        result.append(Frame(modality, stamp_ns, (person(named, modality, **sensor),), "camera"))
    return result


def acted(modality, emotion, seconds=4.0, **options):
    """Film one act."""
    return frames(lambda time_s: pose(modality, emotion, time_s), seconds, modality, **options)


def merged(*streams):
    """Put streams in one order, with the people of equal stamps in one frame."""
    people = {}
    for frame in (frame for stream in streams for frame in stream):
        people.setdefault((frame.stamp_ns, frame.modality), []).extend(frame.people)
    return [Frame(key[1], key[0], tuple(people[key]), "camera") for key in sorted(people)]


def clip(modality, emotion, seed=0):
    """An act up to its height, by a puppet of its own build and pace."""
    random = np.random.default_rng(seed)
    times = np.arange(0.5, 3.0, random.uniform(0.8, 1.2) / RATE_HZ)
    named = np.array([pose(modality, emotion, time_s) for time_s in times])
    named *= random.uniform(0.97, 1.03, 3)
    named += random.normal(0, NOISE_M[modality], named.shape)
    return make_clip(modality, puppet.placed(named), "metric", NOISE_M[modality])


class Observer:
    """A model that watches one person, and takes plain arrays (frames, named points, 3)."""

    def __init__(self, model):
        self.modality, self.predictor = model.modality, model.predictor
        self.adaptation = self.predictor.new_adaptation()
        self.stream = self.predictor.stream(self.adaptation)

    def predict_proba(self, positions, learn=True):
        return self.predictor.predict_proba(
            Clip(self.modality, positions), self.adaptation, learn=learn
        )

    def update(self, positions):
        self.stream.update(Clip(self.modality, positions))


def predict(model, positions):
    """A model's probabilities for a stranger's first clip."""
    return Observer(model).predict_proba(positions)


def examples(modality, labels=LABELS, people=3, takes=2):
    """Each puppet acts each label a few times."""
    rows = [(who, label) for who in range(people) for label in range(len(labels))] * takes
    clips = [clip(modality, labels[label], seed) for seed, (_, label) in enumerate(rows)]
    who, classes = np.array(rows).T
    return Examples(clips, tuple(labels), classes, who, who)


def filmed(poses, seed=0):
    """A clip of these poses of a body."""
    noise = np.random.default_rng(seed).normal(0, 0.003, (len(poses), len(JOINT), 3))
    return make_clip("body", puppet.placed(np.array(poses) + noise), "metric", 0.003)


def waving(seed):
    beats = np.sin(np.arange(40) * np.random.default_rng(seed).uniform(0.5, 0.8))
    return filmed([puppet.body(arms_out_deg=(8, 120 + 25 * beat)) for beat in beats], seed)


def wavers(folder, people="abc"):
    """A dataset of ordinary movement."""
    rows = [Row(folder, person=person) for person in people for _ in range(3)]
    return Dataset(folder, [Take(row, {"body": waving(i)}) for i, row in enumerate(rows)])


def study(folder, modality, people=("p1", "p2", "p3"), labels=LABELS, takes=2):
    """Write a points CSV for each take, and return the path of their manifest."""
    lines = ["path,label,person"]
    for seed, (who, take, label) in enumerate(itertools.product(people, range(takes), labels)):
        take_frames = frames(
            lambda time_s, label=label, seed=seed: pose(
                modality, label, 0.7 + seed % 5 / 20 + time_s
            ),
            2.0,
            modality,
            fps=15,
            noise_m=NOISE_M[modality],
            seed=seed,
            layout=FACE_68 if modality == "face" else None,
        )
        write_recording(folder / f"{who}-{label}-{take}.csv", take_frames)
        lines.append(f"{who}-{label}-{take}.csv,{label},{who}")
    (folder / "manifest.csv").write_text("\n".join(lines) + "\n")
    return folder / "manifest.csv"


def find_windows(positions, jitter, settings=None):
    """All the windows that a clip (frames, points, 3) would give, were it seen live."""
    finder, settings = MovementFinder(), settings or SegmenterSettings()
    windows = [finder.push(frame, jitter, settings) for frame in positions]
    return [window for window in (*windows, finder.close(settings)) if window]


def make_clip(modality, positions, space, jitter):
    """A clip of points that are already clean, with the windows that they would give live."""
    found = find_windows(positions, jitter) if modality == "body" else []
    windows = tuple(slice(window.first, window.last + 1) for window in found)
    return Clip(modality, positions, space, jitter, windows)


def holding(modality, emotion, seconds, **options):
    """Film the height of an act, over and over."""
    options["noise_m"] = NOISE_M[modality]
    return frames(
        lambda t: pose(modality, emotion, 1.2 + t % (5 / 3)), seconds, modality, **options
    )
