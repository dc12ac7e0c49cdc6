"""Mapping one frame at a time, from the past alone."""

from dataclasses import dataclass

from numpy.typing import NDArray

from corpus.dsp.fan import Fan
from modeling.core.eigentongues import levelled
from modeling.core.features import shrink
from modeling.core.model import Model, Shift


@dataclass(frozen=True, eq=False)
class Estimate:
    points: NDArray
    uncertainty: float
    unlike: bool
    contact: bool
    shift: Shift


class Tracker:
    def __init__(self, model: Model, fan: Fan | None) -> None:
        self.model, self.fan = model, fan

    def step(self, frame: NDArray, time: float) -> Estimate:
        values = self.model.eigen.project(levelled(shrink(frame, self.fan)[None]))
        points, uncertainty, unlike = self.model.explain(values)
        return Estimate(points[0], float(uncertainty[0]), bool(unlike[0]), True, Shift())
