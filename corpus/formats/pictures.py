"""What video, DICOM and image folders share: grey pictures, reduced if they are large."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.errors import Refusal

LONGEST_SIDE = 800  # ultrasound holds no finer detail, and a screen capture would cost several times the memory
SIDE_LIMIT = 8192


def describe(path: Path, height: int, width: int) -> dict[str, Any]:
    """A stream's `meta`: the shape in which pictures are read, and by what factor that is reduced."""
    if not 2 <= min(height, width) <= max(height, width) <= SIDE_LIMIT:
        raise Refusal(f"{path.name} has pictures of {width}x{height}; each side must be from 2 to {SIDE_LIMIT}.")
    shrink = math.ceil(max(height, width) / LONGEST_SIDE)
    return {"shape": [max(1, height // shrink), max(1, width // shrink)], "shrink": shrink}


def decode_image(data: bytes) -> NDArray[np.uint8]:
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if (picture := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)) is None:
        raise ValueError("not an image")
    return np.asarray(picture, np.uint8)


def resized(picture: NDArray[np.uint8], shape: list[int]) -> NDArray[np.uint8]:
    if list(picture.shape) == shape:
        return picture
    import cv2

    return np.asarray(cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_AREA), np.uint8)
