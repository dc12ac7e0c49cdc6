"""Finding the speech in a take, and pairing two takes of one prompt by their sound."""

import numpy as np
from numpy.typing import NDArray

from corpus.dsp.grid import FRAME_RATE
from modeling.core import dtw
from modeling.core.features import Take

LONGEST_PAIRING = 50_000_000  # cells of a DTW table


def find_speech(take: Take) -> NDArray[np.bool_]:
    """From the first phone to the last or, with no labels, from the first loud frame to the last: (frames,)."""
    grid = np.arange(take.features.frames)
    if take.phones:
        return (grid >= round(take.phones[0][0] * FRAME_RATE)) & (grid < round(take.phones[-1][1] * FRAME_RATE))
    allowed = take.allowed()
    if take.features.cepstra is None or not allowed.any():
        return allowed
    level = take.features.cepstra[:, 0]
    quiet, loud = np.percentile(level[allowed], [5, 95])
    heard = np.flatnonzero(allowed & (level >= quiet + 0.3 * (loud - quiet)))
    return (grid >= heard[0]) & (grid <= heard[-1])


def comparable(take: Take) -> NDArray[np.float32]:
    """Cepstra with the recording's gain taken out: (frames, 26), NaN for a take with no sound."""
    if take.features.cepstra is None:
        return np.full((take.features.frames, 26), np.nan, np.float32)
    cepstra, allowed = take.features.cepstra.copy(), take.allowed()
    cepstra[:, 0] -= np.percentile(cepstra[allowed if allowed.any() else ~allowed, 0], 95)
    return cepstra


def pair(own: NDArray, other: NDArray, allowed: NDArray, penalty: float = 0.0) -> tuple[NDArray, float]:
    """For each frame of `own` (n, d) its fractional frame in `other` (m, d), and the mean distance between them.

    Frames that are not `allowed` (n,), such as another person's voice, match anything equally well.
    """
    cost = dtw.distances(own, other)
    if not allowed.all():
        cost[~allowed] = np.median(cost[allowed].min(axis=1))
    positions, _ = dtw.cheapest_path(cost, penalty)
    return positions, float(cost[np.arange(len(own)), np.rint(positions).astype(np.intp)][allowed].mean())


def at(values: NDArray, positions: NDArray) -> NDArray:
    """Rows of `values` at fractional positions: interpolated if they are real numbers, else the nearest."""
    if values.dtype.kind != "f":
        return values[np.rint(positions).astype(np.intp)]
    low, high = positions.astype(np.intp), np.ceil(positions).astype(np.intp)
    return values[low] + (values[high] - values[low]) * (positions - low).astype(values.dtype)[:, None]


def average(tracks: list[NDArray]) -> NDArray:
    """The mean of arrays of one shape, passing over NaN."""
    known = np.isfinite(tracks)
    total = np.where(known, tracks, 0).sum(axis=0)
    return np.where(known.any(axis=0), total / np.maximum(known.sum(axis=0), 1), np.nan).astype(np.float32)
