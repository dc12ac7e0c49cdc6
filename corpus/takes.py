"""Storing a `Take` record, and reading a stored take back as one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from pathlib import Path

import numpy as np
from django.db import transaction
from django.utils import timezone

from corpus import labels, phones, storage
from corpus.formats import records
from corpus.models import Session, StoredFile, Stream, Utterance
from corpus.prompts import prompt_key
from corpus.signals import takes_changed


@dataclass(frozen=True)
class Stored:
    utterance: Utterance
    created: bool
    added: tuple[str, ...]  # kinds of stream, "prompt" and "labels"


def store(
    session: Session,
    takes: Sequence[records.Take],
    alphabet: str = "ipa",
    then: Callable[[list[Stored]], None] = lambda stored: None,
) -> list[Stored]:
    """Stores all of these takes or none. A take that is there already gains what it lacks, and loses nothing.

    `alphabet` is for phone labels that could be in several. `then` runs last in the same transaction.
    """
    copies = [{path: storage.copy_in(session.speaker, path) for path in take.files} for take in takes]
    storage.flush(file for files in copies for file in files.values())
    with transaction.atomic():
        stored = [_save(session, take, files, alphabet) for take, files in zip(takes, copies, strict=True)]
        then(stored)
        if changed := [one.utterance.pk for one in stored if one.added]:
            takes_changed.send(None, speaker=session.speaker, utterance_ids=changed)
    return stored


def aware(time: datetime) -> datetime:
    """Files give the time of day with no zone, so it is taken as the installation's."""
    return timezone.make_aware(time) if timezone.is_naive(time) else time


def _phone_labels(takes: Sequence[records.Take]) -> set[str]:
    tiers = ((tier.name, {item.text for item in tier.items}) for take in takes for tier in take.tiers)
    return {text for name, texts in tiers if phones.guess_role(name, texts) == "phones" for text in texts}


def usual_alphabet(takes: Sequence[records.Take]) -> str:
    return phones.guess_alphabet(_phone_labels(takes))


def _save(session: Session, take: records.Take, files: dict, alphabet: str) -> Stored:
    stored = session.utterances.filter(name=take.name).first()
    utterance = stored or Utterance(session=session, name=take.name)
    kinds = set(stored.streams.values_list("kind", flat=True)) if stored else set()
    streams = [stream for stream in take.streams if stream.kind not in kinds]
    added: list[str] = [stream.kind for stream in streams]
    ends = [stream.clock.end for stream in streams] or [item.end for tier in take.tiers for item in tier.items[-1:]]
    utterance.duration = max([utterance.duration, *(ends if streams or not kinds else [])])
    utterance.recorded_at = utterance.recorded_at or (aware(take.recorded_at) if take.recorded_at else None)
    if take.prompt and not utterance.prompt:
        utterance.prompt, utterance.prompt_key = take.prompt, prompt_key(take.prompt)
        added.append("prompt")
    has_ultrasound = "ultrasound" in {*kinds, *added}
    warnings = dict.fromkeys([*utterance.warnings, *take.warnings])
    utterance.warnings = [text for text in warnings if not (has_ultrasound and text.endswith(records.NO_ULTRASOUND))]
    utterance.save(update_fields=["duration", "recorded_at", "prompt", "prompt_key", "warnings"] if stored else None)
    Stream.objects.bulk_create(_row(utterance, stream, files) for stream in streams)
    if take.tiers:
        typed_in = session.setup.get("alphabet") or phones.guess_alphabet(_phone_labels([take]), alphabet)
        added += ["labels"] * labels.add_tiers(utterance, take.tiers, alphabet=typed_in)
    known = set(stored.files.values_list("path", flat=True)) if stored else set()
    for file in files.values():
        file.utterance = utterance
    StoredFile.objects.bulk_create(file for file in files.values() if file.path not in known)
    if utterance.recorded_at and session.date is None:
        session.date = timezone.localdate(utterance.recorded_at)
        session.save(update_fields=["date"])
    return Stored(utterance, stored is None, tuple(added))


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
    setup = setup_of(utterance.session)
    rows = {row.kind: row for row in utterance.streams.all()}
    streams = {
        kind: setup.timed(as_record(row, tuple(map(storage.absolute, row.paths))), row.offset)
        for kind, row in rows.items()
    }
    if (contour := streams.get("contour")) and "ultrasound" in streams:  # tracked in its frames, they move with it
        clock = contour.clock.shifted(rows["ultrasound"].offset + setup.offsets.get("ultrasound", 0))
        streams["contour"] = replace(contour, clock=clock).over(streams["ultrasound"])
    return records.Take(utterance.name, (), tuple(streams.values()), (), utterance.prompt, utterance.recorded_at)


def as_record(row: Stream, files: tuple[Path, ...]) -> records.Stream:
    """The stream on its file's own clock."""
    stamps = None if row.stamps is None else np.frombuffer(row.stamps, "<f8", row.frames)
    clock = records.Clock(row.frames, row.rate, row.start, stamps)
    return records.Stream(row.kind, row.format, files, clock, tuple(row.channels), dict(row.meta))  # type: ignore[arg-type]
