import dataclasses
import itertools

import acting
import pytest

from emotion_perception.models.file import load_model, save_model
from emotion_perception.nodes.settings import InputSettings
from emotion_perception.points.frames import Frame
from emotion_perception.recordings import write_recording


@pytest.fixture(scope="session")
def models(body_model, face_model, tmp_path_factory):
    """The parameters that give the classifier the puppet's models, made to always name a label."""
    folder = tmp_path_factory.mktemp("outspoken")
    for path in (body_model, face_model):
        save_model(dataclasses.replace(load_model(path), min_confidence=0.0), folder / path.name)
    return {f"{path.stem}_model": str(path) for path in folder.iterdir()}


@pytest.fixture(scope="session")
def scene():
    """Two people with bodies and 1,347-vertex faces. Both move at its start and at its end."""
    streams = []
    for seed, (person_id, emotion) in enumerate([("=1+1", "happy"), ("../<b>", "angry")]):
        for modality in ("body", "face"):
            frames = acting.frames(
                lambda time_s, m=modality, e=emotion: acting.pose(m, e, (time_s + 0.5) % 4),
                5.0,
                modality,
                start_s=100.0,
                noise_m=acting.NOISE_M[modality],
                seed=seed,
                person_id=person_id,
            )
            for frame in frames:
                frame.people[0].positions[:, 0] += seed
            streams.append(frames)
    return acting.merged(*streams)


@pytest.fixture(scope="session")
def bag(scene, tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "two people.mcap"
    write_recording(path, scene)
    return path


@pytest.fixture
def graph(tmp_path):
    """An empty ROS graph."""
    from nodes.graph import open_graph

    with open_graph(tmp_path) as graph:
        yield graph


@pytest.fixture(scope="module")
def running(tmp_path_factory, models):
    from nodes.graph import PATIENT, open_graph

    with open_graph(tmp_path_factory.mktemp("logs")) as graph:
        graph.start("segmenter", **PATIENT)
        graph.start("classifier", **PATIENT, **models, max_wait_s=10)
        graph.wait_for_active("segmenter", "classifier")
        # Until the two have found each other, which can take seconds.
        progress, stamps = graph.listen("emotion/progress"), itertools.count(1)

        def connected():
            graph.send([Frame("body", next(stamps), sequence=1)], 0.1)
            return any(message.data for message in progress)

        graph.wait(connected)
        graph.tidy()
        yield graph


@pytest.fixture
def pipeline(running):
    """A graph with a segmenter and a classifier, which a module's tests use in turn."""
    running.begin_test("segmenter", "classifier")
    yield running
    running.tidy()


@pytest.fixture
def node(graph):
    """An active `ManagedNode` in this process, which runs while the graph waits."""
    from emotion_perception.nodes.base.managed import ManagedNode

    class Node(ManagedNode):
        SETTINGS = (InputSettings,)

    node = Node("under_test", context=graph.node.context)
    assert node.autostart()
    graph.executor.add_node(node)
    yield node
    graph.executor.remove_node(node)
    node.destroy_node()
