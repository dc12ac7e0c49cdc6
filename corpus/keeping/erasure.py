"""Erasing a speaker: the one thing that deletes history."""

import json
import re
import shutil
from contextlib import ExitStack, suppress

from django.conf import settings
from django.db import connection, transaction

from corpus import access, audit, jobs, storage
from corpus.models import Job, Speaker
from corpus.signals import speaker_erasing


def erase(speaker: Speaker, user: access.Who = None) -> None:
    # The mark names a random id only. With it, `sweep` finishes an erasure that a crash has cut short.
    marks = settings.HOME / "erased"
    marks.mkdir(exist_ok=True)
    (marks / speaker.uid.hex).touch()
    active = list(speaker.jobs.filter(state__in=Job.ACTIVE))
    for job in active:
        jobs.cancel(job)
    with ExitStack() as held:
        for name in sorted({job.lock_name for job in active}):  # waits until they have stopped writing
            held.enter_context(storage.lock(name))
        with transaction.atomic():
            speaker_erasing.send(None, speaker=speaker)
            _clear_reports(speaker)
            audit.record(user, audit.Action.ERASED, f"speaker {speaker.pk}", [speaker.corpus])
            speaker.delete()
    sweep()
    for copy in settings.HOME.glob("backups/before-upgrade-*.zip"):
        copy.unlink()
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")


def _clear_reports(speaker: Speaker) -> None:
    """An import's report, or another speaker's, may name this one. The whole report goes."""
    named = re.compile(rf"(?<![^\W_]){re.escape(speaker.code)}(?![^\W_])", re.IGNORECASE)
    for job in list(Job.objects.filter(corpus=speaker.corpus_id).exclude(speaker=speaker)):
        if named.search(json.dumps([job.message, job.result, job.arguments], ensure_ascii=False)):
            jobs.cancel(job)
            note = "The report named a speaker who has been erased."
            Job.objects.filter(pk=job.pk).update(message=note, result=None, arguments={}, queue="")


def sweep() -> None:
    """Removes the folders of every speaker who was erased."""
    for mark in (settings.HOME / "erased").glob("*"):
        if not Speaker.objects.filter(uid=mark.name).exists():
            for area in ("files", "cache"):
                with suppress(FileNotFoundError):
                    shutil.rmtree(settings.HOME / area / mark.name)
