"""Finding the fan in a picture of a scanner's screen."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from corpus.errors import Refusal

HEIGHT = 200  # rows in which the fit is made
LEAST_OVERLAP = 0.85


@dataclass(frozen=True)
class Sector:
    """Lengths are shares of the picture's height, from its top left corner; `x` is a share of its width."""

    x: float  # the apex
    y: float
    inner: float
    outer: float
    degrees: float
    stretch: float  # how much wider than true the capture device makes the picture
    down: bool  # the fan hangs from a probe at the top


def find(picture: NDArray[np.uint8]) -> Sector:
    """`picture` (height, width) holds each pixel's brightest value over a second or so, which fills dark patches."""
    mask = _largest_patch(picture)
    width = round(HEIGHT * picture.shape[1] / picture.shape[0])
    small = cv2.resize(mask.astype(np.float32), (width, HEIGHT), interpolation=cv2.INTER_AREA)
    (overlap, (x, y, inner, outer, half, stretch)), down = max(
        ((_fit(small[::-1] if down else small), down) for down in (False, True)), key=lambda found: found[0][0]
    )
    if overlap < LEAST_OVERLAP:
        raise Refusal("No fan was found in the picture: hold the probe under the chin, or set the outline by hand.")
    y = HEIGHT - y if down else y
    return Sector(x / width, y / HEIGHT, inner / HEIGHT, outer / HEIGHT, float(np.degrees(2 * half)), stretch, down)


def _largest_patch(picture: NDArray) -> NDArray[np.bool_]:
    """What is brighter than the screen's background, without lettering and rulers, and with its holes filled."""
    background = np.median(np.r_[picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    lit = (picture > background + 3).astype(np.uint8)
    size = len(picture) // 80 * 2 + 3
    lit = cv2.morphologyEx(lit, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    lit = cv2.morphologyEx(lit, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)))
    patches = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = max(patches, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 0.03 * picture.size:
        raise Refusal("The picture is dark: start the scanner, and hold the probe with gel under the chin.")
    return cv2.drawContours(np.zeros_like(lit), [largest], 0, (1,), cv2.FILLED) > 0


def _fit(mask: NDArray) -> tuple[float, list[float]]:
    """The upright sector that best covers the mask, and their intersection over their union."""
    rows, columns = np.indices(mask.shape) + 0.5
    top, bottom, middle = rows[mask > 0.5].min(), rows[mask > 0.5].max(), columns[mask > 0.5].mean()

    def drawn(sector: NDArray, blur: float) -> NDArray:
        x, y, inner, outer, half, stretch = sector
        across, up = np.abs(columns - x) / stretch, y - rows
        radius = np.hypot(across, up)
        inside = np.minimum(np.minimum(radius - inner, outer - radius), up * np.sin(half) - across * np.cos(half))
        return np.clip(0.5 + inside / blur, 0, 1)

    def misfit(sector: NDArray, blur: float) -> NDArray:
        return np.append(drawn(sector, blur) - mask, 20 * (sector[5] - 1))

    depth = bottom - top
    sector = np.array([middle, bottom + 0.08 * depth, 0.15 * depth, 1.08 * depth, 0.8, 1])
    bounds = [-np.inf, -np.inf, 0, 10, 0.1, 0.6], [np.inf, np.inf, np.inf, np.inf, 1.55, 1.6]
    sector = np.clip(sector, *bounds)
    for blur in (4, 1.2):
        sector = least_squares(misfit, sector, bounds=bounds, x_scale="jac", args=(blur,), ftol=1e-3, max_nfev=25).x
    cover = drawn(sector, 1)
    return float(np.minimum(cover, mask).sum() / np.maximum(cover, mask).sum()), sector.tolist()
