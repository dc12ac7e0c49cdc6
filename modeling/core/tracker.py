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
from modeling.core.surface.tracing import DEPTH, SIDE, trace

KEPT, KEEP_EVERY = 80, 0.1  # surfaces from which the probe is located, and the seconds between them
RECENT = 6  # of them show how the headset has given
MOST_ALIKE = 5  # are kept in a row: a sound that is held says nothing new
NEW_SHAPE = 0.8  # depths
LOCATE_AT = (3, 6, 9, 14)  # how many are kept when it is located afresh; later it is only followed
FOLLOW_SOON, FOLLOW_LATER, SETTLE_EVERY = 5, 20, 4
STEADY = 0.7  # mm: a pose that changes by less is followed later
LIFTED = 1.0  # seconds without contact after which the probe may be anywhere
POINTS_LAG, FLAGS_LAG = 0.005, 0.05  # seconds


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
        self._count = self._alike = self._shapes = 0
        self._given = mounting is not None
        self.mounting = mounting or UNMOVED
        self._pose: NDArray = self.mounting.pose
        self._mount(self.mounting)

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
            self._count, self._shapes, self._given = 0, 0, False
        reading = self.model.read(image, traces, self._fan, self._pose, self._view)[0]
        self._reading = reading + (self._reading - reading) * np.exp((self._time - time) / self._lags)
        self._time, now = time, self._reading
        contact = bool(now[CONTACT] > 1)
        unlike = contact and bool(now[STRANGENESS] > 1)
        return Estimate(now[:VARIANCE], float(now[VARIANCE]) ** 0.5, unlike, contact, self.mounting.shift)

    def _keep(self, traces: NDArray, time: float) -> None:
        new = not self._kept or (np.abs(traces[DEPTH] - self._kept[-1][DEPTH]) > NEW_SHAPE).sum() > SIDE // 3
        self._kept_at, self._alike = time, 0 if new else self._alike + 1
        if (anatomy := self.model.anatomy) is None or self._alike >= MOST_ALIKE:
            return
        self._kept.append(traces)
        self._count, self._shapes = self._count + 1, self._shapes + new
        outlines, seconds = Outlines.of(np.array(self._kept), self._fan), len(self._kept) * KEEP_EVERY
        if self._count == LOCATE_AT[-1] and not self._given:
            self._mount(anatomy.search(outlines, self._fan, seconds))
        elif self._count in LOCATE_AT and not self._given:
            # A few shapes cannot tell a small shift from another vowel, so only a clear one is believed.
            found = anatomy.locate(outlines, self._fan, seconds)
            self._mount(found if found.shift.moved and self._shapes > 1 else UNMOVED)
        elif self._count > LOCATE_AT[-1] and self._count >= self._follow_at:
            some = outlines[evenly(len(outlines), 40)]
            self._mount(anatomy.follow(some, self._fan, seconds, self.mounting.pose, (2, 0.1)))
        elif self._count % SETTLE_EVERY == 0:
            self._pose = anatomy.settle(outlines[-RECENT:], self.mounting.pose, self._pose, 1)

    def _mount(self, mounting: Mounting) -> None:
        steady = self._count > LOCATE_AT[-1] and np.abs(mounting.pose - self.mounting.pose).max() < STEADY
        self._follow_at = self._count + (FOLLOW_LATER if steady else FOLLOW_SOON)
        self.mounting, self._pose, self._view = mounting, mounting.pose, self.model.view(self._fan, mounting)
