"""The reference speaker: ultrasound paired with tongue points, and the mixtures that join them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.grid import FRAME_RATE, on_grid
from corpus.errors import Refusal
from modeling.core import acoustics, gmm
from modeling.core.archive import storable
from modeling.core.eigentongues import COMPONENTS, EigenTongues, levelled, spread_sample
from modeling.core.examples import Examples
from modeling.core.features import Take
from modeling.core.gmr import Regression
from modeling.core.model import Model

Progress = Callable[[float], None]


@storable
@dataclass(frozen=True, eq=False)
class Reference:
    all_columns: tuple[str, ...]
    takes: tuple[str, ...]
    left_out: tuple[tuple[str, str], ...]
    measured: Examples
    imaged: Examples
    eigen: EigenTongues
    mixture: gmm.Mixture
    model: Model

    @property
    def columns(self) -> tuple[str, ...]:
        return self.model.columns

    @property
    def tongue(self) -> list[int]:
        return [self.all_columns.index(column) for column in self.columns]

    @property
    def prompts(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.imaged.prompts) - {""}))

    @property
    def seconds(self) -> float:
        return float(self.imaged.speech.sum() / FRAME_RATE)

    def track(self, prompt: str) -> NDArray | None:
        return next((self.measured.points[rows] for rows in self.measured.saying(prompt)), None)


def _measured(take: Take) -> Examples:
    assert take.points is not None
    frames = take.features.frames
    points = np.full((frames, take.points.shape[1]), np.nan, np.float32)
    points[: len(take.points)] = take.points[:frames]
    points[~take.allowed()] = np.nan
    phones = np.full(frames, "", "U4")
    for start, end, label in take.phones:
        phones[round(start * FRAME_RATE) : round(end * FRAME_RATE)] = label
    none = np.empty((frames, 0), np.float32)
    return Examples(
        (take.prompt,),
        np.array([frames]),
        acoustics.comparable(take),
        acoustics.find_speech(take),
        points,
        phones,
        none,
        none,
    )


def train_reference(takes: Sequence[Take], columns: Sequence[str], progress: Progress | None = None) -> Reference:
    takes = sorted(takes, key=lambda take: take.id)
    tongue = [k for k, column in enumerate(columns) if column.startswith("tongue")]
    with_points = [take for take in takes if take.points is not None]
    with_images = [take for take in takes if take.features.images is not None]
    if not with_points or not with_images:
        raise Refusal("A reference needs takes with ultrasound and takes with tongue points.")
    measured = Examples.join([_measured(take) for take in with_points])
    eigen = EigenTongues.fit(levelled(spread_sample([take.features.images for take in with_images])))
    parts, used, left_out = [], [], []
    for take in with_images:
        sound, partners = acoustics.comparable(take), measured.saying(take.prompt)
        if take.points is not None:
            part = _measured(take)
        elif partners and take.features.cepstra is not None:
            paths = [rows.start + acoustics.pair(sound, measured.sound[rows], take.allowed())[0] for rows in partners]
            points = acoustics.average([acoustics.at(measured.points, path) for path in paths])
            speech, phones = acoustics.at(measured.speech, paths[0]), acoustics.at(measured.phones, paths[0])
            part = Examples((take.prompt,), np.array([len(sound)]), sound, speech, points, phones, sound, sound)
        else:
            left_out.append((take.id, "No take with tongue points has this prompt."))
            continue
        x = on_grid(eigen.project(levelled(take.features.images)), take.features.times, len(sound))
        speech = part.speech & take.allowed() & take.imaged() & np.isfinite(part.points[:, tongue]).all(axis=1)
        parts.append(replace(part, points=part.points[:, tongue], speech=speech, eigen=x, shape=x[:, :0]))
        used.append(take.id)
    if not parts:
        raise Refusal("No ultrasound take shares a prompt with a take that has tongue points.")
    imaged = Examples.join(parts)
    mixture = gmm.fit(np.hstack([imaged.eigen, imaged.points])[imaged.speech], 16)
    model = Model("reference", tuple(columns[k] for k in tongue), eigen, (Regression.of(mixture, COMPONENTS),))
    ids = sorted({*used, *(take.id for take in with_points)})
    return Reference(tuple(columns), tuple(ids), tuple(left_out), measured, imaged, eigen, mixture, model)
