"""A camera driver for graph tests, with rclpy's own messages."""

import array

import cv2
import numpy as np
from filming import EPOCH_NS, PERIOD_NS
from nodes.graph import build
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from emotion_perception.messages import frame_from_message

ENCODINGS = {np.uint8: "rgb8", np.uint16: "16UC1", np.float32: "32FC1"}


def header(number):
    return build.header(EPOCH_NS + number * PERIOD_NS, "optical")


def image(pixels, **fields):
    return Image(
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=ENCODINGS[pixels.dtype.type],
        step=pixels[0].nbytes,
        data=array.array("B", pixels.tobytes()),
        **fields,
    )


def jpeg(colour, **fields):
    data = cv2.imencode(".jpg", colour[..., ::-1])[1].tobytes()
    return CompressedImage(
        format="rgb8; jpeg compressed bgr8", data=array.array("B", data), **fields
    )


def info(camera):
    matrix = [camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1]
    return CameraInfo(width=camera.width, height=camera.height, k=list(map(float, matrix)))


def frames(messages, modality):
    return [frame_from_message(m, modality) for m in messages if not m.end_of_stream]


def film(graph, images, camera):
    """Publish [(colour, depth or None)], each once the last is answered. Return bodies, faces."""
    bodies, faces = graph.listen("bodies"), graph.listen("faces")
    graph.publish("camera/camera_info", info(camera))
    graph.publisher("camera/colour", kind=Image)
    for number, (colour, depth) in enumerate(images):
        if depth is not None:
            graph.publish("camera/depth", image(depth, header=header(number)))
        graph.publish("camera/colour", image(colour, header=header(number)))
        graph.wait(lambda number=number: len(frames(faces, "face")) > number)
    graph.wait(lambda: len(frames(bodies, "body")) == len(images))
    return frames(bodies, "body"), frames(faces, "face")
