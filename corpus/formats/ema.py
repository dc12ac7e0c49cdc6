"""What all articulograph formats share."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from corpus.errors import Refusal
from corpus.formats import carstens, columns, est, mview, ndi, ssff
from corpus.formats.files import reading
from corpus.formats.records import Stream, Tracks
from corpus.formats.sensors import anatomically_oriented

USUAL_RATES = (100.0, 200.0, 250.0, 400.0, 500.0, 1250.0)
READERS: dict[str, tuple[str, Callable[[Sequence[Path]], Tracks]]] = {
    "carstens": ("Carstens positions", carstens.read_binary),
    "carstens-text": ("a Carstens text export", carstens.read_text),
    "est": ("an EST track", est.read),
    "mocha-text": ("MOCHA positions", est.read_headerless),
    "ndi": ("an NDI Wave table", ndi.read),
    "mview": ("an MVIEW file", mview.read_tracks),
    "ssff": ("SSFF", ssff.read),
    "ema-table": ("a table of sensor positions", columns.read_csv),
}


def read_tracks(format: str, files: Sequence[Path]) -> Tracks:
    title, reader = READERS[format]
    with reading(files[0], title):
        return anatomically_oriented(reader(files))


def describe(format: str, files: Sequence[Path]) -> Stream:
    tracks = read_tracks(format, files)
    if not tracks.sensors or not tracks.clock.frames:
        raise Refusal(f"{files[0].name} holds no sensor positions.")
    if not (0.1 <= tracks.clock.rate <= 100_000 and math.isfinite(tracks.clock.start)):
        raise Refusal(f"{files[0].name} has no believable frame rate or start time.")
    meta = {key: getattr(tracks, key) for key in ("forward", "up", "unit_mm", "rate_is_assumed")}
    return Stream("ema", format, tuple(files), tracks.clock, tuple(tracks.sensors), meta)
