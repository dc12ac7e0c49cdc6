"""A speaker's model, and mapping takes through it from their images alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.grid import on_grid
from corpus.errors import Refusal
from modeling.core.archive import storable
from modeling.core.eigentongues import EigenTongues, levelled
from modeling.core.features import Features
from modeling.core.gmr import Regression


@storable
@dataclass(frozen=True)
class Shift:
    mm: float = 0.0
    degrees: float = 0.0
    moved: bool = False


@storable
@dataclass(frozen=True, eq=False)
class Mounting:
    shift: Shift


@storable
@dataclass(frozen=True, eq=False)
class Model:
    method: str
    columns: tuple[str, ...]
    eigen: EigenTongues
    chain: tuple[Regression, ...]

    def explain(self, values: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        for regression in self.chain:
            values, variance, distance = regression.explain(values)
        return values, np.sqrt(variance.mean(axis=1)), distance > 4


@dataclass(frozen=True, eq=False)
class Mapped:
    points: NDArray
    uncertainty: NDArray
    unlike: NDArray
    contact: NDArray
    shift: Shift


def locate(model: Model, takes: Sequence[Features]) -> Mounting:
    return Mounting(Shift())


def map_take(model: Model, features: Features, mounting: Mounting | None = None) -> Mapped:
    if features.images is None or features.times is None:
        raise Refusal("This take has no ultrasound.")
    values = on_grid(model.eigen.project(levelled(features.images)), features.times, features.image_frames)
    return Mapped(*model.explain(values), np.ones(len(values), bool), Shift())
