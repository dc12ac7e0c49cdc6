"""What modelling keeps of a take: small images and cepstra, which depend on no model and so can be cached."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from corpus.dsp.fan import Fan
from corpus.dsp.grid import FRAME_RATE
from corpus.dsp.mfcc import mfcc
from modeling.core.archive import storable

SIDE = 64
Phone = tuple[float, float, str]  # start and end in seconds, label


@storable
@dataclass(frozen=True, eq=False)
class Features:
    images: NDArray[np.uint8] | None  # (n, SIDE, SIDE): lines by depth, as in a fan
    times: NDArray | None  # (n,) seconds on the take's clock
    fan: Fan | None  # of the small images; None for pictures
    cepstra: NDArray | None  # (frames, 26) on the grid

    @property
    def image_frames(self) -> int:
        """Grid frames from time 0 to the last image."""
        return 0 if self.times is None else max(int(np.ceil(self.times[-1] * FRAME_RATE)), 0) + 1

    @property
    def frames(self) -> int:
        """Grid frames that the sound covers or, with no sound, the images."""
        return self.image_frames if self.cepstra is None else len(self.cepstra)


@dataclass(frozen=True, eq=False)
class Take:
    """Features with what the corpus knows of them. Arrays on the grid may be longer or shorter than the take."""

    id: str
    prompt: str  # a key: takes with equal keys say the same thing; "" pairs with nothing
    mounting: str  # takes with equal names were recorded without moving the probe
    features: Features
    usable: NDArray[np.bool_] | None = None  # (frames,); None allows all
    points: NDArray | None = None  # (frames, columns) in mm, NaN in gaps; only a reference's takes have them
    phones: tuple[Phone, ...] = ()  # without silences

    def allowed(self) -> NDArray[np.bool_]:
        """`usable`, at the take's own length: (frames,). Its last value holds to the end."""
        frames = self.features.frames
        if self.usable is None or not len(self.usable):
            return np.ones(frames, bool)
        return self.usable[np.minimum(np.arange(frames), len(self.usable) - 1)]

    def imaged(self) -> NDArray[np.bool_]:
        """The grid frames that lie between the first image and the last: (frames,)."""
        grid, times = np.arange(self.features.frames) / FRAME_RATE, self.features.times
        return np.zeros(len(grid), bool) if times is None else (grid >= times[0]) & (grid <= times[-1])


def shrink(frame: NDArray, fan: Fan | None) -> NDArray[np.uint8]:
    """One raw frame as (SIDE, SIDE). A picture, whose probe is at the bottom, is turned to lie as a fan does."""
    small = cv2.resize(np.ascontiguousarray(frame), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(small if fan else small[::-1].T, np.uint8)


def shrunk_fan(fan: Fan | None) -> Fan | None:
    """The geometry of what `shrink` returns."""
    if fan is None:
        return None
    scale = SIDE / fan.samples
    return Fan(
        SIDE, SIDE, fan.angle * fan.lines / SIDE, (fan.zero_offset - 0.5) * scale + 0.5, fan.samples_per_mm * scale
    )


def prepare(
    frames: NDArray | None = None,
    times: NDArray | None = None,
    fan: Fan | None = None,
    sound: NDArray | None = None,
    rate: float = 0,
) -> Features:
    """Features of a take's frames, its mono sound, or both.

    `frames` is uint8 (n, lines, samples) with a fan, or upright pictures (n, height, width) with none. They are read
    one at a time, so a memory map of any size will do. The sound starts at time 0.
    """
    cepstra = mfcc(sound, rate) if sound is not None and len(sound) else None
    if frames is None or times is None or not len(frames):
        return Features(None, None, None, cepstra)
    images = np.empty((len(frames), SIDE, SIDE), np.uint8)
    for k, frame in enumerate(frames):
        images[k] = shrink(frame, fan)
    return Features(images, np.asarray(times, np.float64), shrunk_fan(fan), cepstra)
