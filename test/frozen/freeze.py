"""Store what this release writes, for later ones to open: `python -m frozen.freeze` in test/.

Run it once for each new format version. It never replaces a folder that exists.
"""

import dataclasses
import json
import shutil
from pathlib import Path

import acting
import numpy as np

from emotion_perception.messages import EMOTION_TYPE, FRAME_TOPICS, FRAME_TYPES, SEGMENTS_TYPE
from emotion_perception.models.archive import FORMAT_VERSION
from emotion_perception.models.file import load_model, save_model
from emotion_perception.models.registry import METHODS, find_method
from emotion_perception.models.shape_net import _SCHEMES
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.layouts import FACE_68
from emotion_perception.points.names import FACE_POINTS, NAMED_POINTS, mirrored
from emotion_perception.recordings.bags.types import message_builder, typestore
from emotion_perception.recordings.bags.writing import write_messages
from emotion_perception.study.clips import find_appearances
from emotion_perception.study.fitting import fit

SMALL = {
    "dtw_svm": {"live_windows": 0},
    "sss_knn": {"max_frames": 60, "points": "brow_inner_left,mouth_corner_left,lip_upper,chin"},
    "shape_net": {"width": 16},
}


def mesh(emotion, time_s, noise_m=0.0):
    """The puppet's face with every named point: those that it lacks are blends of the others."""
    random, face = np.random.default_rng(0), acting.pose("face", emotion, time_s)
    posed = np.flatnonzero(np.isfinite(face[:, 0]))
    mirror = np.array([FACE_POINTS.index(mirrored(name)) for name in FACE_POINTS])
    for index, name in enumerate(FACE_POINTS):
        if index not in posed and name.endswith("_left"):
            weights = random.dirichlet(np.full(len(posed), 0.1))
            face[index], face[mirror[index]] = weights @ face[posed], weights @ face[mirror[posed]]
    return puppet.placed(face + random.normal(0, noise_m, face.shape))


def examples(name, modality):
    made = acting.examples(modality)
    if name != "shape_net":
        return made
    times_s = np.linspace(0.7, 1.3, 8)
    meshes = (np.array([mesh(made.labels[label], t) for t in times_s]) for label in made.classes)
    return dataclasses.replace(made, clips=[Clip("face", clip) for clip in meshes])


# Fewer components make a small file of the same format.
for head in ("exact_mesh", "mesh"):
    _SCHEMES["face"][head] = dataclasses.replace(_SCHEMES["face"][head], components=12)

folder = Path(__file__).with_name(f"v{FORMAT_VERSION}")
folder.mkdir()
frames = acting.merged(
    acting.acted("body", "happy", 2.4, fps=15, noise_m=0.003),
    acting.acted("face", "happy", 2.4, fps=15, layout=FACE_68),
)
clips = {run.track.layout.modality: run.clip.positions for run in find_appearances(frames)}
# Faint looks, whose probabilities are far from 0 and 1. Each goes to another head of shape_net.
clips["face.exact"], clips["face.rough"] = (mesh("sad", 0.7, noise)[None] for noise in (0, 5e-5))
np.savez_compressed(folder / "clips.npz", **clips)

expected = {"points": NAMED_POINTS, "probabilities": {}}
for name in METHODS:
    method = find_method(name, SMALL.get(name))
    save_model(fit(method, examples(name, method.made_for)), folder / f"{name}.npz")
    model = load_model(folder / f"{name}.npz")
    expected["probabilities"][name] = {
        key: acting.predict(model, clip).round(6).tolist()
        for key, clip in clips.items()
        if key.startswith(model.modality)
    }

build, segmenter, pipeline, messages = message_builder(ros1=False), Segmenter(), Pipeline(), []
for frame in frames:
    topic = f"/{FRAME_TOPICS[frame.modality]}"
    messages.append((topic, FRAME_TYPES[frame.modality], frame.stamp_ns, build.frame(frame)))
    if frame.modality == "body":
        answer = segmenter.step(frame)
        messages.append(("/segments", SEGMENTS_TYPE, frame.stamp_ns, build.segments(answer)))
    for emotion in pipeline.step(frame):
        messages.append(("/emotion", EMOTION_TYPE, frame.stamp_ns, build.emotion(emotion)))
write_messages(folder / "topics.mcap", messages)
shutil.rmtree(folder / "bag")
expected["labels"] = [message.label for topic, _, _, message in messages if topic == "/emotion"]
expected["hashes"] = {kind: typestore(False).hash_rihs01(kind) for _, kind, _, _ in messages}
(folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
