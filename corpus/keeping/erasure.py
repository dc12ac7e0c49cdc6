"""Erasing a speaker: the one thing that deletes history."""

import shutil
from contextlib import suppress

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.db.models import Q

from corpus import access, audit, jobs, storage
from corpus.keeping import traces
from corpus.models import Job, Speaker
from corpus.signals import speaker_erasing


def erase(speaker: Speaker, user: access.Who = None) -> None:
    # The mark names a random id only. With it, `sweep` finishes an erasure that a crash has cut short.
    marks = settings.HOME / "erased"
    marks.mkdir(exist_ok=True)
    (marks / speaker.uid.hex).touch()
    named = _stop_jobs(speaker)
    left = traces.find(speaker)
    for folder in left.folders:
        shutil.rmtree(folder, ignore_errors=True)
    with transaction.atomic():
        speaker_erasing.send(None, speaker=speaker)
        note = "The report named a speaker who has been erased."
        Job.objects.filter(pk__in=named + left.jobs).update(message=note, result=None, arguments={}, queue="")
        audit.record(user, audit.Action.ERASED, f"speaker {speaker.pk}", [speaker.corpus])
        speaker.delete()
    sweep()
    for copy in settings.HOME.glob("backups/before-upgrade-*"):
        copy.unlink()
    if not connection.in_atomic_block:
        _rewrite_database()


def _stop_jobs(speaker: Speaker) -> list[int]:
    """Returns once no job that concerns the speaker is waiting or still writing, with the ids of the others' jobs."""
    named: list[int] = []
    while True:  # a job may queue others before it notices that it is cancelled
        named += traces.find(speaker).jobs
        concerned = Job.objects.filter(Q(speaker=speaker) | Q(pk__in=named))
        for job in list(concerned.filter(state__in=Job.ACTIVE)):
            jobs.cancel(job)
        for name in {job.lock_name for job in concerned.filter(state=Job.State.CANCELLED).exclude(started=None)}:
            with storage.lock(name):
                pass
        if not concerned.filter(state__in=Job.ACTIVE).exists():
            return named


def _rewrite_database() -> None:
    """Deleted rows stay in a database's files until it is rewritten, and in PostgreSQL's statistics until renewed."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
            return
        tables = ", ".join(connection.introspection.django_table_names(only_existing=True))
        cursor.execute("SET lock_timeout = '2s'")  # to wait for a backup's locks would hold up every page meanwhile
        with suppress(OperationalError):
            # A full vacuum alone would keep the deleted rows while any of the server's databases is in a transaction.
            for statement in (f"VACUUM ANALYZE {tables}", "VACUUM pg_statistic", f"VACUUM FULL {tables}, pg_statistic"):
                cursor.execute(statement)
        cursor.execute("RESET lock_timeout")


def sweep() -> None:
    """Removes the folders of every speaker who was erased."""
    for mark in (settings.HOME / "erased").glob("*"):
        if not Speaker.objects.filter(uid=mark.name).exists():
            for area in ("files", "cache"):
                with suppress(FileNotFoundError):
                    shutil.rmtree(settings.HOME / area / mark.name)
