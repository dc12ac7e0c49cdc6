"""The labelled images that the default method learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modeling.core import gmr
from modeling.core.eigentongues import EigenTongues
from modeling.core.features import Take
from modeling.core.pairing import Alignment
from modeling.core.surface.outline import Outlines, evenly
from modeling.core.surface.tracing import CUES, DEPTH, ECHO, trace


@dataclass(frozen=True, eq=False)
class Lesson:
    take: Take
    alignment: Alignment
    rows: NDArray  # (n,) of its images
    labels: NDArray  # (n, C)

    def outlines(self, cue: int) -> Outlines:
        features = self.take.features
        return Outlines.of(features.traces(cue)[self.rows], features.fan)

    def echo(self, cue: int) -> float:
        return float(np.median(echo(self.take.features.traces(cue)[self.rows])))


def echo(traces: NDArray) -> NDArray:
    """How clearly each image shows a surface: (n, 3, lines) -> (n,)."""
    return traces[:, ECHO].mean(axis=1)


def usual_echo(taught: Sequence[Lesson], cue: int) -> float:
    return float(np.median([lesson.echo(cue) for lesson in taught]))


def lessons(pairs: Sequence[tuple[Take, Alignment]], most: int) -> list[Lesson]:
    """The images of speech in each take, thinned evenly to about `most` in all."""
    labelled = [alignment.label_images(take.features.times) for take, alignment in pairs]
    share = min(most / max(sum(len(rows) for rows, _ in labelled), 1), 1)
    found = []
    for (take, alignment), (rows, labels) in zip(pairs, labelled, strict=True):
        some = evenly(len(rows), int(np.ceil(share * len(rows))))
        found.append(Lesson(take, alignment, rows[some], labels[some]))
    return [lesson for lesson in found if len(lesson.rows)]


def best_cue(taught: Sequence[Lesson]) -> int:
    """The way of tracing whose depths say most about the labels."""
    step = -(-sum(len(lesson.rows) for lesson in taught) // 600)
    images = np.concatenate([lesson.take.features.images[lesson.rows[::step]] for lesson in taught])
    labels = np.concatenate([lesson.labels[::step] for lesson in taught])

    def error(cue: int) -> float:
        traces = trace(images, cue)
        depths = traces[:, DEPTH] * np.maximum(traces[:, ECHO].mean(axis=0), 0)
        scores = EigenTongues.fit(depths, 8).project(depths)
        return float(np.mean((gmr.train(scores, labels, 3).predict(scores) - labels) ** 2))

    return min(CUES, key=error)
