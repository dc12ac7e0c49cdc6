"""What modelling keeps of a take: small images, their surfaces and cepstra, none of which depends on a model."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.fan import Fan
from corpus.dsp.grid import FRAME_RATE
from corpus.dsp.mfcc import mfcc
from corpus.dsp.quality import CLIPPED, clipped_share
from modeling.core.images import shrink_all, shrunk_fan
from modeling.core.surface.tracing import SIDE, trace

Phone = tuple[float, float, str]  # start and end in seconds, label


class Images(Protocol):
    """An array (n, SIDE lines, SIDE depths), or something that fetches its rows."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: Any, /) -> NDArray[np.uint8]: ...


@dataclass(frozen=True, eq=False)
class Features:
    images: Images  # none for a take with no ultrasound
    times: NDArray  # (n,) seconds on the take's clock
    fan: Fan  # of the small images
    cepstra: NDArray | None  # (frames, 26) on the grid
    clipped: bool = False
    _traces: dict[int, tuple[NDArray, NDArray]] = field(default_factory=dict, init=False, repr=False)

    def traces(self, cue: int, rows: NDArray | slice = slice(None)) -> NDArray:
        """The surface in these images, each traced when it is first asked for: (n, 3, SIDE)."""
        count = len(self.images)
        traces, done = self._traces.setdefault(cue, (np.empty((count, 3, SIDE), np.float32), np.zeros(count, bool)))
        if len(new := np.arange(count)[rows][~done[rows]]):
            traces[new] = trace(self.images[new], cue)
            done[new] = True
        return traces[rows]

    @property
    def image_frames(self) -> int:
        """Grid frames from time 0 to the last image."""
        return max(int(np.ceil(self.times[-1] * FRAME_RATE)), 0) + 1 if len(self.times) else 0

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
        return (grid >= times[0]) & (grid <= times[-1]) if len(times) else np.zeros(len(grid), bool)


def prepare(
    frames: NDArray | None = None,
    times: NDArray | None = None,
    fan: Fan | None = None,
    sound: NDArray | None = None,
    rate: float = 0,
) -> Features:
    """Features of a take's frames, its mono sound, or both.

    `frames` is uint8 (n, lines, samples) with a fan, or upright pictures (n, height, width) with none.
    The sound starts at time 0.
    """
    cepstra = mfcc(sound, rate) if sound is not None and len(sound) else None
    clipped = sound is not None and clipped_share(sound) > CLIPPED
    if frames is None or times is None:
        frames, times = np.empty((0, SIDE, SIDE)), np.empty(0)
    images = shrink_all(frames[: len(times)], fan)
    return Features(images, np.asarray(times[: len(images)], np.float64), shrunk_fan(fan), cepstra, clipped)
