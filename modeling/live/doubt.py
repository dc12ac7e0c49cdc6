"""Telling a probe that has slipped a little, which the tracker allows for, from a picture that cannot be trusted."""

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.fan import Fan
from modeling.core.features import prepare
from modeling.core.head.scene import State
from modeling.core.model import Model, locate
from modeling.core.tracker import LIFTED, Estimate
from modeling.summary import too_far

MOVEMENT = 3.0  # mm that a coil must move for a frame to be kept: one still shape can be fitted either way round
KEEP_EVERY = 0.1  # seconds
CHECK_AT = (8, 16, 32)  # how many frames are kept when their mirror image is tried


class ProbeDoubt:
    """A tongue seen backwards passes for a tilted one, so the first movements after each contact are checked."""

    def __init__(self, model: Model, fan: Fan | None) -> None:
        self._model, self._fan = model, fan
        self._kept: dict[float, NDArray] = {}
        self._kept_at = self._touched_at = -np.inf
        self._mirrored, self._pose = False, np.zeros(len(model.columns))

    def state(self, frame: NDArray, time: float, found: Estimate) -> State:
        """For a frame, and what the tracker found in it."""
        if found.contact:
            self._touched_at = time
            self._keep(frame, time, found.points)
        elif time - self._touched_at > LIFTED:
            self._kept, self._mirrored = {}, False
        if self._mirrored:
            return State.MIRRORED
        return State.MOVED if too_far(found.shift.mm, found.shift.degrees) else State.SURE

    def _keep(self, frame: NDArray, time: float, points: NDArray) -> None:
        if len(self._kept) == CHECK_AT[-1] or time - self._kept_at < KEEP_EVERY:
            return
        if np.abs(points - self._pose).max() > MOVEMENT:
            self._kept[time], self._kept_at, self._pose = frame, time, points
            if len(self._kept) in CHECK_AT:
                features = prepare(np.array(list(self._kept.values())), np.array(list(self._kept)), self._fan)
                self._mirrored = locate(self._model, [features]).mirrored
