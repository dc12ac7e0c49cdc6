"""Carstens AG500 and AG501 positions. Each frame holds x, y, z, phi, theta, rms and a spare value per channel."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpus.errors import Refusal
from corpus.formats.files import checked_size, read_head
from corpus.formats.records import Clock, Tracks

VALUES = 7
AG500_CHANNELS, AG500_RATE, AG501_RATE = 12, 200.0, 250.0
FARTHEST_MM = 1e5  # other bytes, read as floats, are far larger


def read_binary(files: Sequence[Path]) -> Tracks:
    path = files[0]
    size, head = checked_size(path), read_head(path).decode("latin-1")
    offset, channels, rate = 0, AG500_CHANNELS, AG500_RATE
    if head.startswith("AG50"):
        offset = int(head.split("\n")[1])
        header = dict(re.findall(r"^(\w+)=(\S+)", head[:offset], re.MULTILINE))
        channels, rate = int(header["NumberOfChannels"]), float(header["SamplingFrequencyHz"])
    frames, left_over = divmod(size - offset, channels * VALUES * 4)
    if left_over or frames < 1:
        raise Refusal(f"{path.name} is cut short or not a Carstens file: it has no whole number of frames.")
    body = np.memmap(path, "<f4", "r", offset, (frames, channels, VALUES))
    tracks = _tracks(np.asarray(body), rate)
    if any((np.abs(points) > FARTHEST_MM).mean() > 0.05 for points in tracks.sensors.values()):
        raise Refusal(f"{path.name} is not a Carstens file: its numbers are not positions in millimetres.")
    return tracks


def _tracks(body: NDArray, rate: float) -> Tracks:
    """Unused channels are all zero, and are left out."""
    used = np.flatnonzero(body[:, :, :3].any(axis=0).any(axis=1))
    return Tracks(Clock(len(body), rate), {str(channel + 1): body[:, channel, :3] for channel in used})
