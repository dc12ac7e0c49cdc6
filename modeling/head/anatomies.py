"""The anatomy that goes with a reference, a model or a session of measured takes."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from corpus import takes
from corpus.dsp.grid import FRAME_RATE, on_grid
from corpus.formats import samples
from corpus.formats.sensors import SENSORS
from corpus.models import Session, Speaker, Utterance
from modeling import inputs, loading, mapping
from modeling.core.head.anatomy import Anatomy, fit
from modeling.core.model import map_take
from modeling.models import ModelVersion, Reference

COLUMNS = tuple(f"{sensor}_{axis}" for sensor in SENSORS for axis in "xy")
PALATE = re.compile(r"(?<![^\W\d_])palate(?![^\W\d_])", re.IGNORECASE)


def measured_points(utterance: Utterance) -> NDArray | None:
    """The take's EMA on the grid, (frames, COLUMNS), with NaN for a sensor that it lacks."""
    if (stream := takes.load(utterance).stream("ema")) is None:
        return None
    found = samples.read_points(stream, takes.setup_of(utterance.session))
    gap = np.full((stream.clock.frames, 2), np.nan)
    points = np.hstack([found.get(sensor, gap) for sensor in SENSORS])
    return on_grid(points, stream.clock.times(), max(round(stream.clock.end * FRAME_RATE), 1))


def of_reference(row: Reference) -> Anatomy:
    return _of_reference(row, row.file.sha256, _trace_key(row.speaker))


def of_model(version: ModelVersion) -> Anatomy:
    """That of its reference or, once that is erased, one that fits what the model makes of its own takes."""
    return of_reference(version.reference) if version.reference else _of_orphan(version, version.file.sha256)


def of_session(session: Session) -> Anatomy:
    ids = sorted(session.utterances.filter(streams__kind="ema").values_list("pk", flat=True))
    key = inputs.digest(session.speaker.uid, session.setup, _trace_key(session.speaker))
    return _of_session(session, tuple(mapping.spread(ids)), key)


@lru_cache(maxsize=16)
def _of_reference(row: Reference, *keys: str) -> Anatomy:
    reference = loading.reference(row)
    return fit(reference.measured.points, reference.all_columns, reference.measured.phones, _trace(row.speaker))


@lru_cache(maxsize=16)
def _of_orphan(version: ModelVersion, key: str) -> Anatomy:
    model = loading.model(version)
    utterances = inputs.among(version.speaker, mapping.spread([take["id"] for take in version.used]))
    tracks = [map_take(model, inputs.features(utterance)).points for utterance in utterances]
    return fit(np.concatenate([np.empty((0, len(model.columns))), *tracks]), model.columns)


@lru_cache(maxsize=16)
def _of_session(session: Session, ids: tuple[int, ...], key: str) -> Anatomy:
    tracks = [measured_points(utterance) for utterance in inputs.among(session.speaker, ids)]
    return fit(np.concatenate([track for track in tracks if track is not None]), COLUMNS, None, _trace(session.speaker))


def _palate_take(speaker: Speaker) -> Utterance | None:
    """The newest EMA take whose prompt, or else name, says "palate"."""
    measured = Utterance.objects.filter(session__speaker=speaker, streams__kind="ema").exclude(verdict="bad-recording")
    named = measured.filter(prompt__icontains="palate") | measured.filter(prompt="", name__icontains="palate")
    return next((take for take in named.order_by("-pk") if PALATE.search(take.prompt or take.name)), None)


def _trace_key(speaker: Speaker) -> str:
    take = _palate_take(speaker)
    return inputs.signature(take) if take else ""


def _trace(speaker: Speaker) -> NDArray | None:
    """The path (n, 2) of the sensor that travels furthest in the palate take."""
    take = _palate_take(speaker)
    if take is None or (stream := takes.load(take).stream("ema")) is None:
        return None
    paths = [
        path[np.isfinite(path[:, 0])] for path in samples.read_points(stream, takes.setup_of(take.session)).values()
    ]
    return max((path for path in paths if len(path)), key=lambda path: path[:, 0].std(), default=None)
