"""The libraries that only images need, or a message that says how to get them."""

from emotion_perception.errors import EmotionPerceptionError

try:
    import av
    import cv2
    from ai_edge_litert import interpreter as litert
    from PIL import Image as pillow
except ImportError as error:
    raise EmotionPerceptionError(
        f'images need the camera tracker ({error}): pip install ".[camera]"'
    ) from None

__all__ = ["av", "cv2", "litert", "pillow"]
