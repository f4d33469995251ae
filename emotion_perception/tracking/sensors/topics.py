"""What the names and frames of a camera's topics say of its images."""

import re

_REGISTERED = re.compile(r"aligned|registered|depth_to_(rgb|color)|hd/image_depth_rect")
_RECTIFIED = re.compile(r"(\b|_)rect(ified)?(\b|_)")


def is_registered(depth_topic: str, depth_frame: str, colour_topic: str, colour_frame: str) -> bool:
    """Whether depth shows the colour camera's view: it has that frame, or its name says so."""
    named = bool(_REGISTERED.search(depth_topic))
    # RealSense Viewer gives every stream the same digit for a frame.
    if any(not frame or frame.isdigit() for frame in (depth_frame, colour_frame)):
        return named
    # Some of Orbbec's drivers leave the camera's name off the frame of registered depth.
    if f"_{colour_frame}".endswith(f"_{depth_frame}"):
        return True
    return named and depth_topic.strip("/").split("/")[0] == colour_topic.strip("/").split("/")[0]


def is_rectified(colour_topic: str) -> bool:
    """Whether the lens's distortion has been taken out, going by image_proc's names."""
    return bool(_RECTIFIED.search(colour_topic))
