"""Finding the takes that were marked valid by mistake, as outliers among the speaker's own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from modeling.core.lessons import Lesson

FEWEST = 5  # takes among which one can stand out
FAINT = 0.55  # of the speaker's usual echo: below this the probe has lost contact
NO_CONTACT = "The tongue can hardly be seen: the probe may have lost contact."
OTHER_WORDS = "It sounds much less like its prompt than the other takes do."
OTHER_TONGUE = "The tongue is far from where this prompt needs it: it may be mispronounced."


def _stands_out(values: NDArray, deviations: float, ratio: float) -> NDArray:
    """Values that are both many robust deviations above the median, and `ratio` times it."""
    median = np.median(values)
    limit = max(median + deviations * 1.48 * np.median(np.abs(values - median)), ratio * median)
    return (values > limit) & (len(values) >= FEWEST)


def by_signal(taught: Sequence[Lesson], cue: int) -> dict[str, str]:
    """The reason to doubt each take whose images are faint or whose sound is not its prompt's."""
    echoes = np.array([lesson.echo(cue) for lesson in taught])
    faint = echoes < FAINT * max(np.median(echoes), 0) if np.median(echoes) > 0 else np.zeros(len(taught), bool)
    other = _stands_out(np.array([lesson.alignment.cost for lesson in taught]), 3.5, 1.3)
    return {taught[k].take.id: NO_CONTACT if faint[k] else OTHER_WORDS for k in np.flatnonzero(faint | other)}


def peaks(taught: Sequence[Lesson], predicted: NDArray) -> NDArray:
    ends = np.cumsum([len(lesson.rows) for lesson in taught])
    errors = predicted - np.concatenate([lesson.labels for lesson in taught])
    covariance = errors.T @ errors / len(errors) + 0.1 * np.eye(errors.shape[1])
    distances = np.sqrt(np.einsum("ni,ni->n", errors @ np.linalg.inv(covariance), errors))
    found = []
    for lesson, own in zip(taught, np.split(distances, ends[:-1]), strict=True):
        span = max(round(0.12 * len(own) / lesson.alignment.seconds), 1)
        found.append(np.convolve(own, np.ones(span) / span).max())
    return np.array(found)


def by_tongue(taught: Sequence[Lesson], predicted: NDArray) -> dict[str, str]:
    """The same for takes in which, for as long as a phone lasts, the `predicted` points are far from the labels."""
    return {taught[k].take.id: OTHER_TONGUE for k in np.flatnonzero(_stands_out(peaks(taught, predicted), 3.5, 1.7))}
