"""A staged study for tests: bags in which a puppet answers what a robot says."""

import acting
import numpy as np

from emotion_perception.messages import FRAME_TOPICS, FRAME_TYPES
from emotion_perception.outputs import whole_file
from emotion_perception.points import puppet
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.points.layouts import FACE_68
from emotion_perception.recordings.bags.types import message_builder, typestore
from emotion_perception.recordings.bags.writing import write_messages

TOPIC = "/robot/said"
START_S = 1_700_000_000


def smiling(*spans, seconds=12, pout=0.6, fps=15, **options):
    """A face that smiles in each (start, end), and pouts at other times."""

    def pose_at(time_s):
        on = any(start <= time_s < end for start, end in spans)
        return puppet.face(smile=1) if on else puppet.face(pout=pout)

    sensor = {"noise_m": acting.NOISE_M["face"], "layout": FACE_68, **options}
    return acting.frames(pose_at, seconds, "face", fps, START_S, **sensor)


def write_trial(path, frames, said=()):
    """Write a bag with these frames, and a std_msgs/String for each (seconds, text)."""
    builder, string = message_builder(False), "std_msgs/msg/String"
    messages = [
        (f"/{FRAME_TOPICS[f.modality]}", FRAME_TYPES[f.modality], f.stamp_ns, builder.frame(f))
        for f in frames
    ]
    for time_s, text in said:
        time_ns = frames[0].stamp_ns + round(time_s * NS_PER_S)
        messages.append((TOPIC, string, time_ns, typestore(False).types[string](text)))
    with whole_file(path) as scratch:
        write_messages(scratch, sorted(messages, key=lambda message: message[2]))


def write_study(folder, people=3):
    """Write bags/pN_CONDITION. Only the playful robot's jokes are sure to get a long smile."""
    random = np.random.default_rng(0)
    for person in range(1, people + 1):
        for condition, lasting_s in (("rest", 0), ("plain", 1.5), ("playful", 3.5)):
            jokes = (3, 11) if lasting_s else ()
            starts = [joke + random.uniform(0.3, 0.9) for joke in jokes]
            spans = [(start, start + lasting_s * random.uniform(0.7, 1.3)) for start in starts]
            frames = smiling(*spans, seconds=18, pout=0, seed=random.integers(1000))
            said = [(0.5, "greeting"), *((joke, "joke") for joke in jokes)]
            write_trial(folder / f"bags/p{person}_{condition}", frames, said)
