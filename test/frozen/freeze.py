"""Store what this release writes, for later ones to open: `python -m frozen.freeze` in test/.

Run it once for each new format version. It never replaces a folder that exists.
"""

import dataclasses
import json
import shutil
from pathlib import Path

import acting
import numpy as np
from frozen.stored import TABLE_FRAMES, manifest_row, network_hash, predict

from emotion_perception.features.embedding import EMBEDDING_SIZE
from emotion_perception.messages import FRAME_TOPICS
from emotion_perception.models.archive import FORMAT_VERSION
from emotion_perception.models.file import load_model, save_model
from emotion_perception.models.registry import METHODS, find_method
from emotion_perception.models.shape_net.method import SCHEMES
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.pipeline.placing import place_heads
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.layouts import FACE_68
from emotion_perception.points.names import FACE_POINTS, NAMED_POINTS, mirrored
from emotion_perception.points.tf_tree import TransformTree
from emotion_perception.recordings import write_recording
from emotion_perception.recordings.bags.types import message_builder, typestore
from emotion_perception.recordings.bags.writing import write_messages
from emotion_perception.study.clips import find_tracks
from emotion_perception.study.fitting import fit, with_filter
from emotion_perception.study.manifest import write_manifest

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


def embedding(emotion, seed):
    """A visible face, with a faint trace of its label."""
    values = np.random.default_rng(seed).normal(0, 1, EMBEDDING_SIZE).astype(np.float32)
    values[0], values[1 + acting.LABELS.index(emotion)] = 1, 2
    return values


def meshes(embedded):
    made, times_s = acting.examples("face"), np.linspace(0.7, 1.3, 8)
    clips = []
    for seed, label in enumerate(made.labels[index] for index in made.classes):
        embeddings = np.array([embedding(label, (seed, i)) for i in range(len(times_s))])
        positions = np.array([mesh(label, time_s) for time_s in times_s])
        clips.append(Clip("face", positions, embeddings=embeddings if embedded else None))
    return dataclasses.replace(made, clips=clips)


def models():
    """Each method, and each part that a model may have."""
    # Fewer components make a small file of the same format.
    for head in ("exact_mesh", "mesh"):
        SCHEMES["face"][head] = dataclasses.replace(SCHEMES["face"][head], components=12)
    bodies = acting.examples("body")
    examples = {"dtw_svm": bodies, "stats_ridge": bodies, "sss_knn": acting.examples("face")}
    for name in METHODS:
        method = find_method(name, SMALL.get(name))
        yield name, fit(method, examples.get(name) or meshes(embedded=False))
        if "paper" in method.presets:
            paper = find_method(name, {"preset": "paper", **SMALL[name]})
            yield f"{name}.paper", fit(paper, examples[name])
    yield "shape_net.embedding", fit(find_method("shape_net", SMALL["shape_net"]), meshes(True))
    plain = fit(find_method("stats_ridge"), bodies)
    yield "stats_ridge.filtered", with_filter(plain, bodies, acting.wavers(Path()))


def scene():
    """A body and a face, with every optional field."""
    frames = acting.merged(
        acting.acted("body", "happy", 2.4, fps=15, noise_m=0.003),
        acting.acted("face", "happy", 2.4, fps=15, layout=FACE_68),
    )
    for index, frame in enumerate(frames):
        (person,) = frame.people
        person.box, person.head = np.float32([0.25, 0, 0.75, 1]), np.float32([0, -0.25, 2.5])
        if frame.modality == "body":
            frame.up = np.float32([0, -1, 0])
        else:
            person.embedding = embedding("happy", index).round(3)
    return frames


def clips_of(frames):
    clips = {run.clip.modality: run.clip.positions for run in find_tracks(frames)}
    clips["body.waving"] = acting.waving(99).positions
    # Faint looks, whose probabilities are far from 0 and 1. Each goes to another head of shape_net.
    clips["face.exact"], clips["face.rough"] = (mesh("sad", 0.7, n)[None] for n in (0, 5e-5))
    clips["face.embedded"] = clips["face.rough"]
    return clips | {"embeddings of face.embedded": embedding("angry", 99)[None]}


def messages_of(frames):
    """(topic, stamp, message) for every topic of ours."""
    build, segmenter, pipeline = message_builder(ros1=False), Segmenter(), Pipeline()
    for frame in frames:
        found = [(FRAME_TOPICS[frame.modality], build.frame(frame))]
        if frame.modality == "body":
            found.append(("segments", build.segments(segmenter.step(frame))))
        result = pipeline.process(frame)
        found += [("emotion", build.emotion(emotion)) for emotion in result.emotions]
        found += [("emotion/events", build.event(event)) for event in result.events]
        if people := result.people:
            found.append(("people", build.people(people, place_heads(people, TransformTree(), ""))))
        yield from ((f"/{topic}", each.__msgtype__, frame.stamp_ns, each) for topic, each in found)


def freeze(folder):
    folder.mkdir()
    frames = scene()
    clips = clips_of(frames)
    np.savez_compressed(folder / "clips.npz", **clips)
    probabilities = {}
    for name, model in models():
        save_model(model, folder / f"{name}.npz")
        loaded = load_model(folder / f"{name}.npz")
        keys = [key for key in clips if key.startswith(model.modality)]
        probabilities[name] = {key: predict(loaded, folder, key).round(6).tolist() for key in keys}

    messages = list(messages_of(frames))
    write_messages(folder / "topics.mcap", messages)
    shutil.rmtree(folder / "bag", ignore_errors=True)
    write_recording(folder / "points.csv", frames[:TABLE_FRAMES])
    write_manifest(folder / "manifest.csv", [manifest_row(folder)])
    expected = {
        "points": NAMED_POINTS,
        "probabilities": probabilities,
        "labels": [message.label for topic, _, _, message in messages if topic == "/emotion"],
        "hashes": {kind: typestore(False).hash_rihs01(kind) for _, kind, _, _ in messages},
        "expression_network": network_hash(),
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    freeze(Path(__file__).with_name(f"v{FORMAT_VERSION}"))
