"""Mapping a folder of takes to CSV files."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpus import audit, takes
from corpus.dsp.grid import FRAME_RATE
from corpus.errors import Refusal
from corpus.formats import folders, samples, tables
from corpus.formats.records import Setup, StreamKind, Take
from corpus.models import Session, Speaker
from corpus.progress import Show
from modeling import loading, mapping, versions
from modeling.core.features import Features, prepare
from modeling.core.model import Model, Mounting, locate, map_take

Columns = dict[str, NDArray]
Pending = Iterator[tuple[folders.Found, Callable[[], Columns]]]


@dataclass
class Outcome:
    written: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def write(speaker: Speaker, path: Path, out: Path, source: str, show: Show) -> Outcome:
    """Writes OUT/STEM.csv or, if takes in several folders share a stem, OUT/SPEAKER/SESSION/STEM.csv."""
    found, outcome = folders.find_takes(path).takes, Outcome()
    shared = {name for name, count in Counter(take.name for take in found).items() if count > 1}
    if shared:
        outcome.notes.append("Takes in different folders have the same name, so each folder is kept apart.")
    pending = (_from_audio if source == "audio" else _from_ultrasound)(speaker, found, outcome.notes, show)
    for index, (take, columns) in enumerate(pending):
        show(index / len(found), "Mapping")
        try:
            name = Path(take.speaker, take.session, f"{take.name}.csv") if shared else Path(f"{take.name}.csv")
            _write(out / name, columns())
            outcome.written.append(name.as_posix())
        except Refusal as refusal:
            outcome.refused.append(f"{take.name}: {refusal}")
    audit.record(None, audit.Action.EXPORTED, f"{len(outcome.written)} mapped takes", [speaker])
    return outcome


def _write(path: Path, columns: Columns) -> None:
    rows = len(next(iter(columns.values())))
    columns = {"time": np.arange(rows) / FRAME_RATE} | columns
    formats = ["%.2f"] + ["%d" if values.dtype == bool else "%.3f" for values in list(columns.values())[1:]]
    header = ",".join(str(tables.safe_cell(name)) for name in columns)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack(list(columns.values())), formats, ",", header=header, comments="")


def _setup(sessions: list[Session], take: folders.Found) -> Setup:
    """That of the stored session of this name; or else the equipment of the last visit, without its offsets."""
    if same := [session for session in sessions if session.name == take.session]:
        return takes.setup_of(same[0])
    return replace(takes.setup_of(sessions[-1]), offsets={}) if sessions else take.setup


def _read(take: folders.Found, kind: StreamKind, setup: Setup) -> Take:
    """That stream alone: no other file of the take can change the result, or stop it."""
    if (stream := folders.read_take(take, kinds=(kind,)).stream(kind)) is None:
        raise Refusal(f"It has no {kind}.")
    return Take(take.name, streams=(setup.timed(stream),))


def _images(take: folders.Found, setup: Setup) -> Features:
    (stream,) = _read(take, "ultrasound", setup).streams
    return prepare(samples.read_frames(stream, setup), stream.clock.times(), samples.fan_of(stream, setup))


def _from_audio(speaker: Speaker, found: list[folders.Found], notes: list[str], show: Show) -> Pending:
    from modeling.speech import inferring

    infer, stored = inferring.inverter(speaker, show), list(speaker.sessions.all())
    notes += [infer.note] if infer.note else []

    def inferred(take: folders.Found) -> Columns:
        setup = _setup(stored, take)
        return infer(_read(take, "audio", setup), setup)

    return ((take, partial(inferred, take)) for take in found)


def _from_ultrasound(speaker: Speaker, found: list[folders.Found], notes: list[str], show: Show) -> Pending:
    """Each folder is one mounting of the probe."""
    if (version := versions.in_use(speaker)) is None:
        raise Refusal(f"{speaker} has no model yet: mark some takes valid, then adapt.")
    model, sessions = loading.model(version), defaultdict(list)
    for take in found:
        sessions[take.speaker, take.session].append(take)
    for (_, name), members in sessions.items():
        show(0, "Locating the probe")
        setup, sample = _setup(list(speaker.sessions.all()), members[0]), []
        for take in mapping.spread(members):
            with suppress(Refusal):  # it is reported when its turn comes
                sample.append(_images(take, setup))
        mounting = locate(model, sample) if sample else None
        if mounting and mounting.shift.moved:
            shift = f"{mounting.shift.mm:.0f} mm and {abs(mounting.shift.degrees):.0f}°"
            notes.append(f"In {name} the probe has moved by about {shift}, which is allowed for.")
        yield from ((take, partial(_mapped, model, mounting, take, setup)) for take in members)


def _mapped(model: Model, mounting: Mounting | None, take: folders.Found, setup: Setup) -> Columns:
    mapped = map_take(model, _images(take, setup), mounting)
    flags = {"uncertainty_mm": mapped.uncertainty, "unlike_reference": mapped.unlike, "no_contact": ~mapped.contact}
    return dict(zip(model.columns, mapped.points.T, strict=True)) | flags
