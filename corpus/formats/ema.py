"""What all articulograph formats share."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from corpus.errors import Refusal
from corpus.formats import carstens
from corpus.formats.files import reading
from corpus.formats.records import Stream, Tracks

READERS: dict[str, tuple[str, Callable[[Sequence[Path]], Tracks]]] = {
    "carstens": ("Carstens positions", carstens.read_binary),
}


def read_tracks(format: str, files: Sequence[Path]) -> Tracks:
    title, reader = READERS[format]
    with reading(files[0], title):
        return reader(files)


def describe(format: str, files: Sequence[Path]) -> Stream:
    tracks = read_tracks(format, files)
    if not tracks.sensors or not tracks.clock.frames:
        raise Refusal(f"{files[0].name} holds no sensor positions.")
    if not (0.1 <= tracks.clock.rate <= 100_000 and math.isfinite(tracks.clock.start)):
        raise Refusal(f"{files[0].name} has no believable frame rate or start time.")
    meta = {"forward": tracks.forward, "up": tracks.up, "unit_mm": tracks.unit_mm}
    return Stream("ema", format, tuple(files), tracks.clock, tuple(tracks.sensors), meta)
