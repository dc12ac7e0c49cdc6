"""Storing a `Take` record, and reading a stored take back as one."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from django.db import transaction
from django.utils import timezone

from corpus import labels, storage
from corpus.formats import records
from corpus.models import Session, StoredFile, Stream, Utterance
from corpus.prompts import prompt_key
from corpus.signals import takes_changed


@dataclass(frozen=True)
class Stored:
    utterance: Utterance
    created: bool
    added: tuple[str, ...]  # kinds of stream, "prompt" and "labels"


def store(session: Session, takes: Sequence[records.Take]) -> list[Stored]:
    """Stores all of these takes or none. A take that is there already gains what it lacks, and loses nothing."""
    copies = [{path: storage.copy_in(session.speaker, path) for path in take.files} for take in takes]
    storage.flush(file for files in copies for file in files.values())
    with transaction.atomic():
        stored = [_save(session, take, files) for take, files in zip(takes, copies, strict=True)]
        if changed := [one.utterance.pk for one in stored if one.added]:
            takes_changed.send(None, speaker=session.speaker, utterance_ids=changed)
    return stored


def _save(session: Session, take: records.Take, files: dict) -> Stored:
    recorded_at = take.recorded_at and timezone.make_aware(take.recorded_at.replace(tzinfo=None))
    utterance, created = Utterance.objects.get_or_create(
        session=session, name=take.name, defaults={"recorded_at": recorded_at, "warnings": list(take.warnings)}
    )
    kinds = set() if created else set(utterance.streams.values_list("kind", flat=True))
    streams = [stream for stream in take.streams if stream.kind not in kinds]
    added: list[str] = [stream.kind for stream in streams]
    Stream.objects.bulk_create(_row(utterance, stream, files) for stream in streams)
    utterance.duration = max([utterance.duration, *(stream.clock.end for stream in streams)])
    if take.prompt and not utterance.prompt:
        utterance.prompt, utterance.prompt_key = take.prompt, prompt_key(take.prompt)
        added.append("prompt")
    utterance.save(update_fields=["duration", "prompt", "prompt_key"])
    if labels.add_tiers(utterance, take.tiers):
        added.append("labels")
    known = set() if created else set(utterance.files.values_list("path", flat=True))
    for file in files.values():
        file.utterance = utterance
    StoredFile.objects.bulk_create(file for file in files.values() if file.path not in known)
    if recorded_at and session.date is None:
        session.date = recorded_at.date()
        session.save(update_fields=["date"])
    return Stored(utterance, created, tuple(added))


def _row(utterance: Utterance, stream: records.Stream, files: dict) -> Stream:
    clock = stream.clock
    return Stream(
        utterance=utterance,
        kind=stream.kind,
        format=stream.format,
        paths=[files[path].path for path in stream.files],
        channels=list(stream.channels),
        frames=clock.frames,
        rate=clock.rate,
        start=clock.start,
        stamps=None if clock.stamps is None else clock.stamps.astype("<f8").tobytes(),
        meta=stream.meta,
    )


def setup_of(session: Session) -> records.Setup:
    return records.Setup(**{f.name: session.setup[f.name] for f in fields(records.Setup) if f.name in session.setup})


def load(utterance: Utterance) -> records.Take:
    """The take's streams, with its own and its session's offsets applied to their clocks. Labels are left out.

    For many takes, use `select_related("session")` and `prefetch_related("streams")`.
    """
    offsets = setup_of(utterance.session).offsets
    streams = tuple(_record(row, offsets.get(row.kind, 0)) for row in utterance.streams.all())
    return records.Take(utterance.name, streams=streams, prompt=utterance.prompt, recorded_at=utterance.recorded_at)


def _record(row: Stream, session_offset: float) -> records.Stream:
    stamps = None if row.stamps is None else np.frombuffer(row.stamps, "<f8")
    clock = records.Clock(row.frames, row.rate, row.start, stamps).shifted(row.offset + session_offset)
    paths = tuple(map(storage.absolute, row.paths))
    return records.Stream(row.kind, row.format, paths, clock, tuple(row.channels), row.meta)  # type: ignore[arg-type]
