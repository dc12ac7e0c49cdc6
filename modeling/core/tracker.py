"""Mapping one frame at a time, from the past alone, for live feedback."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.fan import Fan
from modeling.core.images import shrink, shrunk_fan
from modeling.core.model import CONTACT, STRANGENESS, VARIANCE, Model
from modeling.core.registered import UNMOVED, Mounting, Shift
from modeling.core.surface.outline import Outlines, evenly
from modeling.core.surface.tracing import trace

KEPT, KEEP_EVERY = 80, 0.1  # surfaces from which the probe is located, and the seconds between them
LOCATE_AT = (1, 3, 6, 10, 16, 25)  # how many are kept when it is located afresh; later it is only followed
FOLLOW_EVERY = 8
LIFTED = 1.0  # seconds without contact after which the probe may be anywhere
POINTS_LAG, FLAGS_LAG = 0.009, 0.05  # seconds


@dataclass(frozen=True, eq=False)
class Estimate:
    points: NDArray  # (C,) mm
    uncertainty: float  # mm
    unlike: bool
    contact: bool
    shift: Shift


class Tracker:
    """Follows one stream of raw frames. It finds the probe's mounting as it goes, unless told where to start."""

    def __init__(self, model: Model, fan: Fan | None, mounting: Mounting | None = None) -> None:
        self.model, self._raw_fan, self._fan = model, fan, shrunk_fan(fan)
        self._lags = np.array([POINTS_LAG] * len(model.columns) + [FLAGS_LAG] * 3, np.float32)
        self._reading = np.zeros(len(self._lags), np.float32)
        self._time = self._kept_at = self._touched_at = -np.inf
        self._kept: deque[NDArray] = deque(maxlen=KEPT)
        self._count = 0
        self._given = mounting is not None
        self._mount(mounting or UNMOVED)

    def step(self, frame: NDArray, time: float) -> Estimate:
        """`frame` is uint8 (lines, samples), or an upright picture if there is no fan."""
        image = shrink(frame, self._raw_fan)[None]
        traces = trace(image, self.model.cue)
        if time < self._time:
            self._time = self._kept_at = -np.inf
        if self.model.contact(traces)[0] > 1:
            self._touched_at = time
            if time - self._kept_at >= KEEP_EVERY:
                self._keep(traces[0], time)
        elif time - self._touched_at > LIFTED and self._count:
            self._kept.clear()
            self._count, self._given = 0, False
        reading = self.model.read(image, traces, self._fan, self.mounting.pose, self._view)[0]
        self._reading = reading + (self._reading - reading) * np.exp((self._time - time) / self._lags)
        self._time, now = time, self._reading
        contact = bool(now[CONTACT] > 1)
        unlike = contact and bool(now[STRANGENESS] > 1)
        return Estimate(now[:VARIANCE], float(now[VARIANCE]) ** 0.5, unlike, contact, self.mounting.shift)

    def _keep(self, traces: NDArray, time: float) -> None:
        self._kept.append(traces)
        self._kept_at, self._count = time, self._count + 1
        early, anatomy = self._count <= LOCATE_AT[-1], self.model.anatomy
        due = self._count in LOCATE_AT and not self._given if early else self._count % FOLLOW_EVERY == 0
        if anatomy and due:
            outlines, seconds = Outlines.of(np.stack(self._kept), self._fan), len(self._kept) * KEEP_EVERY
            if early:
                self._mount(anatomy.locate(outlines, self._fan, seconds))
            else:
                some = outlines[evenly(len(outlines), 40)]
                self._mount(anatomy.follow(some, self._fan, seconds, self.mounting.pose, (3, 0.1)))

    def _mount(self, mounting: Mounting) -> None:
        self.mounting, self._view = mounting, self.model.view(self._fan, mounting)
