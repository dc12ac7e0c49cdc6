"""The time grid that all modelling shares: frame k is at k / 100 s on the take's clock."""

import numpy as np
from numpy.typing import NDArray

FRAME_RATE = 100


def resample(values: NDArray, times: NDArray, at: NDArray) -> NDArray:
    """Rows of `values`, taken at `times`, interpolated linearly at `at`. The ends are held; NaN rows stay gaps."""
    position = np.interp(at, times, np.arange(len(times)))
    low = position.astype(np.intp)
    high = np.ceil(position).astype(np.intp)
    part = (position - low).astype(np.result_type(values.dtype, np.float32)).reshape(-1, *[1] * (values.ndim - 1))
    return values[low] * (1 - part) + values[high] * part


def on_grid(values: NDArray, times: NDArray, frames: int) -> NDArray:
    """`values` at the first `frames` points of the grid."""
    return resample(values, times, np.arange(frames) / FRAME_RATE)
