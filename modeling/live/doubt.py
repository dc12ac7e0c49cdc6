"""Telling a probe that has slipped a little, which the tracker allows for, from a picture that cannot be trusted."""

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.fan import Fan
from modeling.core.head.scene import State
from modeling.core.model import Model
from modeling.core.registered import Shift
from modeling.core.tracker import Tracker

FARTHEST_MM, FARTHEST_DEGREES = 15, 20
LOOK_EVERY, LOOKS = 0.11, 4  # seconds between looks at the mirror image, and how many it takes to be believed


class ProbeDoubt:
    """A tongue seen backwards passes for a tilted one. So while the probe seems moved, its mirror image is followed."""

    def __init__(self, model: Model, fan: Fan | None) -> None:
        self._twin, self._lines_axis = Tracker(model, fan), 0 if fan else 1
        self._looked_at, self._looks, self._twin_distance = -np.inf, 0, np.inf

    def state(self, frame: NDArray, time: float, shift: Shift) -> State:
        """For a frame, and the shift that the tracker found in it."""
        if not shift.moved:
            return State.SURE
        if abs(time - self._looked_at) >= LOOK_EVERY:
            seen = self._twin.step(np.flip(frame, self._lines_axis), time)
            self._looked_at, self._looks = time, self._looks + 1 if seen.contact else 0
            self._twin_distance = _distance(seen.shift) if self._looks >= LOOKS else np.inf
        if self._twin_distance < min(_distance(shift), 1) / 2:
            return State.MIRRORED
        return State.MOVED if _distance(shift) > 1 else State.SURE


def _distance(shift: Shift) -> float:
    """Over 1 for a shift that is too large to allow for."""
    return max(shift.mm / FARTHEST_MM, abs(shift.degrees) / FARTHEST_DEGREES)
