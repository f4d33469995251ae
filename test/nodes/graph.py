"""A real ROS graph for tests: our executables as processes, and one node that watches them."""

import contextlib
import math
import os
import platform
import signal
import subprocess
import time
from pathlib import Path
from unittest import mock

import psutil
import pytest

if platform.machine() != "x86_64":
    pytest.importorskip("rclpy", reason="no ROS 2 is sourced, and its wheels are for x86_64")

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from emotion_perception.msg import BodyJoints, Emotion, Event, FaceVertices, People, Segments
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String, UInt64
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from emotion_perception.messages import MessageBuilder
from emotion_perception.nodes.running.local_graph import node_command, private_domain
from emotion_perception.nodes.topics import POINTS
from emotion_perception.points.frames import Frame

PATIENT = {"max_delay_s": 3600, "input_timeout_s": 3600}
"""Parameters with which a busy test machine is not taken for an overload or a dead sensor."""

TIMEOUT_S = 45
"""Only a failure waits this long. The time starts again whenever a node has compiled a kernel."""

_TIDY_S, _EXIT_S = 4, 8
"""What a test that has timed out gets for tidying up, and its nodes for ending. So it fails
within a minute."""

LARGE_IMAGES = dict.fromkeys(
    ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"),
    str(Path(__file__).parents[2] / "config" / "large_images.xml"),
)
"""The environment for a camera's driver, which the watcher also plays."""

TYPES = {
    "bodies": BodyJoints,
    "faces": FaceVertices,
    "segments": Segments,
    "emotion": Emotion,
    "people": People,
    "events": Event,
    "tf": TFMessage,
    "body": Emotion,
    "face": Emotion,
    "markers": MarkerArray,
    "progress": UInt64,
    "diagnostics": DiagnosticArray,
    "clock": Clock,
    "say": String,
    "goal": JointState,
    "image": Image,
}
"""By the last part of a topic's name."""

build = MessageBuilder()

# A shell's background job ignores SIGINT. A launch would inherit that, and could not be stopped.
signal.signal(signal.SIGINT, signal.default_int_handler)


@contextlib.contextmanager
def open_graph(folder):
    with private_domain():
        context = rclpy.Context()
        rclpy.init(args=[], context=context)
        with mock.patch.dict(os.environ, LARGE_IMAGES):
            graph = Graph(context, folder)
        try:
            yield graph
        finally:
            graph.close()
            context.shutdown()


class Graph:
    def __init__(self, context, folder):
        self.node = rclpy.create_node("watcher", context=context)
        self.processes = {}
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self._folder = folder
        self._started = []
        self._publishers = {}
        self._undo = contextlib.ExitStack()
        self._statuses = {}
        self._give_up_s = math.inf
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)

    def start(self, name, *ros_arguments, prefix=(), **parameters):
        """Start one of our executables. `prefix` is a command that runs it."""
        return self.run(name, [*prefix, *node_command(name, parameters, *ros_arguments)])

    def run(self, name, command):
        environment = os.environ | {
            "ROS_LOG_DIR": str(self._folder),
            "NUMBA_DEBUG_CACHE": "1",
            "PYTHONUNBUFFERED": "1",
        }
        with (self._folder / f"{name}.txt").open("w") as log:
            process = self.processes[name] = subprocess.Popen(
                command, stdout=log, stderr=subprocess.STDOUT, env=environment
            )
        self._started.append(process)
        return process

    def log(self, name):
        """What the last process of this name has written."""
        return (self._folder / f"{name}.txt").read_text()

    def spin(self, seconds):
        end_s = time.monotonic() + seconds
        while (left_s := end_s - time.monotonic()) > 0:
            self.executor.spin_once(left_s)

    def wait(self, condition):
        """Spin until `condition()` is true, and return it."""
        began_s = checked_s = time.monotonic()
        compiled = 0
        while not (result := condition()):
            if (now_s := time.monotonic()) > checked_s + 1:
                checked_s, logs = now_s, "\n".join(map(self.log, self.processes))
                if compiled != (compiled := logs.count("[cache] data saved")):
                    began_s = now_s
                if now_s > min(began_s + TIMEOUT_S, self._give_up_s):
                    self._give_up_s = min(now_s + _TIDY_S, self._give_up_s)
                    lines = [line for line in logs.splitlines() if "[cache]" not in line]
                    pytest.fail("\n".join(["Timed out", *lines]))
            self.executor.spin_once(0.02)
        return result

    def wait_for_exit(self, name):
        self.wait(lambda: self.processes[name].poll() is not None)
        return self.processes[name].returncode

    def wait_for_active(self, *names):
        for name in names:
            self.wait(lambda name=name: self.state(name) == "active")

    def listen(self, topic, callback=None, kind=None):
        """Subscribe, and return the list that the messages go to."""
        heard = []
        subscription = self.node.create_subscription(
            kind or _type(topic), topic, callback or heard.append, 5000
        )
        self._undo.callback(self.node.destroy_subscription, subscription)
        if self.node.count_publishers(topic):
            self.wait(getattr(subscription, "get_publisher_count", lambda: True))  # Not on Humble.
            self.spin(0.3)  # For the other end to learn of it too.
        return heard

    def publisher(self, topic, *, reliable=True, heard=True, kind=None):
        if topic not in self._publishers:
            policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            qos = QoSProfile(depth=5000, reliability=policy)
            publisher = self._publishers[topic] = self.node.create_publisher(
                kind or _type(topic), topic, qos
            )
            self._undo.callback(self.node.destroy_publisher, publisher)
            if heard:
                self.wait(publisher.get_subscription_count)
                self.spin(0.3)
        return self._publishers[topic]

    def publish(self, topic, message, **options):
        self.publisher(topic, kind=type(message), **options).publish(message)

    def send(self, frames, period_s=0.004):
        """Publish as a plain driver does."""
        for frame in frames:
            self.publisher(POINTS[frame.modality]).publish(build.frame(frame))
            self.spin(period_s)

    def status(self, name, beginning=""):
        """Wait for a node's next diagnostic that begins so. Return its message and values."""
        self._statuses.pop(name, None)
        self.wait(lambda: name in self._statuses and self._statuses[name][0].startswith(beginning))
        return self._statuses[name]

    def state(self, name):
        return self._call(GetState, f"{name}/get_state").current_state.label

    def change_state(self, name, label="", number=0):
        transition = Transition(id=number, label=label)
        return self._call(ChangeState, f"{name}/change_state", transition=transition).success

    def set(self, name, **values):
        """Set a parameter. Return the reason for a refusal, or None."""
        parameters = [Parameter(key, value=v).to_parameter_msg() for key, v in values.items()]
        (result,) = self._call(
            SetParameters, f"{name}/set_parameters", parameters=parameters
        ).results
        return None if result.successful else result.reason

    def get(self, name, parameter):
        (value,) = self._call(GetParameters, f"{name}/get_parameters", names=[parameter]).values
        return parameter_value_to_python(value)

    def set_for_test(self, name, before, **values):
        assert self.set(name, **values) is None
        self._undo.callback(self.set, name, **dict.fromkeys(values, before))

    def describe(self, name, parameter):
        service = f"{name}/describe_parameters"
        return self._call(DescribeParameters, service, names=[parameter]).descriptors[0]

    def tidy(self):
        """End the streams of one test, and undo what it set up."""
        for modality, topic in POINTS.items():
            if topic in self._publishers:
                self.send([Frame(modality, 0, end_of_stream=True)], 0.1)
        self.undo()
        if "replay" in self.processes:
            _end([self.processes["replay"]])
        self.wait(lambda: not any(map(self.node.count_publishers, POINTS.values())))
        self.spin(0.3)

    def begin_test(self, *names):
        """For a graph that tests share: fail at once if one of these nodes has died."""
        self._give_up_s = math.inf
        for name in names:
            assert self.processes[name].poll() is None, self.log(name)

    def undo(self):
        self._publishers.clear()
        self._undo.close()

    def close(self):
        _end(self._started)
        self.executor.shutdown()
        self.node.destroy_node()

    def _call(self, service_type, service, **request):
        client = self.node.create_client(service_type, service)
        self.wait(client.service_is_ready)
        if service_type is not GetState:
            self.state(service.rpartition("/")[0])
        futures, asked_s = [], -math.inf

        def answered():
            # A server that has not discovered us yet loses its answer. Only asking for the
            # state is safe to repeat, so that comes before any other request.
            nonlocal asked_s
            if not futures or (service_type is GetState and time.monotonic() > asked_s + 2):
                futures.append(client.call_async(service_type.Request(**request)))
                asked_s = time.monotonic()
            return next((future.result() for future in futures if future.done()), None)

        response = self.wait(answered)
        self.node.destroy_client(client)
        return response

    def _on_diagnostics(self, message):
        for status in message.status:
            values = {pair.key: pair.value for pair in status.values}
            self._statuses[status.name.removesuffix(": status")] = status.message, values


def _end(processes):
    alive = [psutil.Process(process.pid) for process in processes if process.poll() is None]
    children = [child for process in alive for child in process.children()]
    for process in processes:
        process.send_signal(signal.SIGCONT)  # A test that failed may have left it stopped.
        process.send_signal(signal.SIGINT)
    end_s = time.monotonic() + _EXIT_S
    for process in processes:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(max(end_s - time.monotonic(), 0))
        process.kill()
        process.wait()
    for child in children:  # The nodes of a launch that had to be killed.
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()


def gone(emotions):
    """The ids that were announced as gone, once for each time."""
    return [emotion.person_id for emotion in emotions if not emotion.tracked]


def _type(topic):
    return TYPES[topic.rpartition("/")[2]]
