"""Telling a probe that has slipped a little, which the tracker allows for, from a picture that cannot be trusted."""

from collections import deque
from statistics import geometric_mean

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.fan import Fan
from modeling.core.head.scene import State
from modeling.core.model import Model
from modeling.core.tracker import Estimate, Tracker

FARTHEST_MM, FARTHEST_DEGREES = 15, 20
LOOK_EVERY, LEAST_LOOKS, LOOKS = 0.11, 8, 60  # seconds between looks at the mirror image, and how many are weighed
MOVEMENT = 3.0  # mm that a coil must move between two looks: one still shape can be fitted either way round
SURER = 1.15  # how much more certain the model must be of the mirror image
LIFTED = 1.0  # seconds without contact, in which the probe may have been turned round


class ProbeDoubt:
    """A tongue seen backwards passes for a tilted one. So the mirror image is followed too, until it is ruled out."""

    def __init__(self, model: Model, fan: Fan | None) -> None:
        self._twin, self._lines_axis = Tracker(model, fan), 0 if fan else 1
        self._ratios: deque[float] = deque(maxlen=LOOKS)
        self._looked_at = self._touched_at = -np.inf
        self._mirrored, self._pose = False, np.zeros(len(model.columns))

    def state(self, frame: NDArray, time: float, found: Estimate) -> State:
        """For a frame, and what the tracker found in it."""
        if found.contact:
            self._touched_at = time
        elif time - self._touched_at > LIFTED:
            self._ratios.clear()
            self._mirrored = False
        if (self._mirrored or len(self._ratios) < LOOKS) and time - self._looked_at >= LOOK_EVERY:
            self._looked_at, twin = time, self._twin.step(np.flip(frame, self._lines_axis), time)
            if found.contact and np.abs(found.points - self._pose).max() > MOVEMENT:
                self._pose = found.points
                self._ratios.append((found.uncertainty + 0.01) / (twin.uncertainty + 0.01))
                self._mirrored = len(self._ratios) >= LEAST_LOOKS and geometric_mean(self._ratios) > SURER
        if self._mirrored:
            return State.MIRRORED
        far = found.shift.mm > FARTHEST_MM or abs(found.shift.degrees) > FARTHEST_DEGREES
        return State.MOVED if far else State.SURE
