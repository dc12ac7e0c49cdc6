"""The geometry of a fan of scan lines."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Fan:
    """Frames are (lines, samples). Sample 0 is next to the probe, and the last line is towards the tongue tip."""

    lines: int
    samples: int
    angle: float  # radians between neighbouring lines
    zero_offset: float  # samples between the apex and sample 0
    samples_per_mm: float

    def to_mm(self, line: NDArray, sample: NDArray) -> tuple[NDArray, NDArray]:
        """x forward and y up, in mm from the apex."""
        theta = (line - (self.lines - 1) / 2) * self.angle
        radius = (sample + self.zero_offset) / self.samples_per_mm
        return radius * np.sin(theta), radius * np.cos(theta)

    def from_mm(self, x: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
        """The fractional line and sample at each point; they may lie outside the frame."""
        line = np.arctan2(x, y) / self.angle + (self.lines - 1) / 2
        return line, np.hypot(x, y) * self.samples_per_mm - self.zero_offset

    def extent(self) -> tuple[float, float, float, float]:
        """The left, right, bottom and top of the fan, in mm."""
        x, y = self.to_mm(np.arange(self.lines)[:, None], np.array([0, self.samples - 1]))
        return float(x.min()), float(x.max()), float(y.min()), float(y.max())

    def picture(self, frame: NDArray, width: int) -> NDArray[np.uint8]:
        """One frame (lines, samples) as an upright picture that fills `extent`, black outside the fan."""
        import cv2

        left, right, bottom, top = self.extent()
        height = min(max(1, round(width * (top - bottom) / (right - left))), 4 * width)
        line, sample = self.from_mm(*np.meshgrid(np.linspace(left, right, width), np.linspace(top, bottom, height)))
        drawn = cv2.remap(np.ascontiguousarray(frame), sample.astype("f4"), line.astype("f4"), cv2.INTER_LINEAR)
        return np.asarray(drawn, np.uint8)
