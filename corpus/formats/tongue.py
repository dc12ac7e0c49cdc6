"""Three points on a tracked contour, to stand in for an articulograph's tongue coils."""

import numpy as np
from numpy.typing import NDArray

from corpus.formats import contours
from corpus.formats.records import Setup, Stream
from corpus.formats.sensors import TONGUE

SHARES = (0.9, 0.65, 0.4)  # of the way from root to tip: about where the coils are glued
USUALLY = 0.75  # the share of frames in which a point must have been tracked


def tongue_points(stream: Stream, setup: Setup) -> dict[str, NDArray[np.float64]]:
    """(n, 2) for the tongue's tip, middle and back, in mm with x forward and y up; NaN where it was not tracked."""
    return dict(zip(TONGUE, along(contours.in_mm(stream, setup)), strict=True))


def along(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """(3, n, 2) from contours (n, points, 2) that run from root to tip.

    The places are shares of each contour's length between the first and last points that are usually tracked, so
    that an end which the tracker finds only now and then does not make them jump.
    """
    tracked = np.isfinite(points[..., 0] + points[..., 1])
    found = np.full((len(SHARES), len(points), 2), np.nan)
    usual = np.flatnonzero(tracked.sum(axis=0) >= max(1, USUALLY * tracked.any(axis=1).sum()))
    if len(usual) < 2:
        return found
    span = np.arange(usual[0], usual[-1] + 1)
    for frame, contour in enumerate(points):
        known = span[tracked[frame, span]]
        if len(known) < max(2, USUALLY * len(span)):
            continue
        lengths = np.append(0, np.cumsum(np.hypot(*np.diff(contour[known], axis=0).T)))
        step = lengths[-1] / (known[-1] - known[0])  # stands in for each point that is missing at an end
        before, after = step * (known[0] - span[0]), step * (span[-1] - known[-1])
        wanted = np.array(SHARES) * (before + lengths[-1] + after) - before
        for axis in (0, 1):
            found[:, frame, axis] = np.interp(wanted, lengths, contour[known, axis], left=np.nan, right=np.nan)
    return found
