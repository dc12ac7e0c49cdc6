"""The labelled images that the default method learns from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.fan import Fan
from corpus.dsp.grid import FRAME_RATE
from modeling.core import acoustics
from modeling.core.features import Take
from modeling.core.pairing import Alignment
from modeling.core.surface.outline import Outlines, evenly, evenly_across
from modeling.core.surface.tracing import ECHO, trace

FAINT = 0.7  # of a speaker's usual echo
LAGS = np.arange(-10, 11)
Place = tuple[str, Fan]  # a mounting's name, and its kind of image


@dataclass(frozen=True, eq=False)
class Lesson:
    take: Take
    alignment: Alignment
    rows: NDArray  # (n,) of its images
    labels: NDArray  # (n, C)
    lag: int = 0  # grid frames by which the images are stamped later than the sound

    @property
    def place(self) -> Place:
        return self.take.mounting, self.take.features.fan

    def positions(self) -> NDArray:
        """The fractional grid frame of the sound that goes with each image: (n,)."""
        return np.clip(self.take.features.times[self.rows] * FRAME_RATE - self.lag, 0, len(self.alignment.points) - 1)

    def lagged(self, lag: int) -> "Lesson":
        lesson = replace(self, lag=lag)
        labels = acoustics.at(self.alignment.points, lesson.positions())
        return replace(lesson, labels=np.where(np.isfinite(labels), labels, self.labels))

    def outlines(self, cue: int) -> Outlines:
        features = self.take.features
        return Outlines.of(features.traces(cue, self.rows), features.fan)

    def echoes(self, cue: int) -> NDArray:
        return echo(self.take.features.traces(cue, self.rows))


def echo(traces: NDArray) -> NDArray:
    """How clearly each image shows a surface: (n, 3, lines) -> (n,)."""
    return traces[:, ECHO].sum(axis=1) / traces.shape[2]


def faintest(echoes: NDArray) -> float:
    """The echo below which the probe is taken to have lost contact, given those of a speaker's usual images."""
    return max(min(FAINT * float(np.median(echoes)), 0.85 * float(np.percentile(echoes, 2))), 0.1)


def lessons(pairs: Sequence[tuple[Take, Alignment]], most: int) -> list[Lesson]:
    """The images of speech in each take, thinned evenly to about `most` in all."""
    labelled = [alignment.label_images(take.features.times) for take, alignment in pairs]
    share = min(most / max(sum(len(rows) for rows, _ in labelled), 1), 1)
    found = []
    for (take, alignment), (rows, labels) in zip(pairs, labelled, strict=True):
        some = evenly(len(rows), int(np.ceil(share * len(rows))))
        found.append(Lesson(take, alignment, rows[some], labels[some]))
    return [lesson for lesson in found if len(lesson.rows)]


def sample(taught: Sequence[Lesson], cue: int, most: int) -> tuple[Outlines, NDArray]:
    """At most `most` outlines and their labels, without tracing whole takes. All takes must have one fan."""
    labels = np.concatenate([lesson.labels for lesson in taught])
    picks = zip(taught, evenly_across([len(lesson.rows) for lesson in taught], most), strict=True)
    images = np.concatenate([lesson.take.features.images[lesson.rows[some]] for lesson, some in picks if len(some)])
    return Outlines.of(trace(images, cue), taught[0].take.features.fan), labels[evenly(len(labels), most)]


def in_step(taught: Sequence[Lesson], predicted: Sequence[NDArray]) -> list[Lesson]:
    """Labelled again, in each mounting whose `predicted` points clearly run ahead of its sound or behind it."""
    lags = {}
    for place in {lesson.place for lesson in taught}:
        there = [(lesson, points) for lesson, points in zip(taught, predicted, strict=True) if lesson.place == place]
        errors = np.zeros(len(LAGS))
        for lesson, points in there:
            frames = np.clip(
                np.rint(lesson.positions()).astype(np.intp) - LAGS[:, None], 0, len(lesson.alignment.points) - 1
            )
            errors += np.nan_to_num(np.abs(lesson.alignment.points[frames] - points), nan=10).sum(axis=(1, 2))
        best = errors.argmin()
        lags[place] = int(LAGS[best]) if len(there) >= 5 and errors[best] < 0.96 * errors[LAGS == 0][0] else 0
    return [lesson.lagged(lags[lesson.place]) if lags[lesson.place] else lesson for lesson in taught]


def by_place(taught: Sequence[Lesson]) -> dict[Place, list[Lesson]]:
    """Grouped by mounting, the one with most speech first."""
    groups = defaultdict(list)
    for lesson in taught:
        groups[lesson.place].append(lesson)
    return dict(sorted(groups.items(), key=lambda group: -sum(len(lesson.rows) for lesson in group[1])))
