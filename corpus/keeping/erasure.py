"""Erasing a speaker: the one thing that deletes history."""

import shutil
from contextlib import ExitStack, suppress

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.db.models import Q

from corpus import access, audit, jobs, storage
from corpus.keeping import traces
from corpus.keeping.traces import mention as mention
from corpus.models import Job, Speaker
from corpus.signals import speaker_erasing


def erase(speaker: Speaker, user: access.Who = None) -> None:
    # The mark names a random id only. With it, `sweep` finishes an erasure that a crash has cut short.
    marks = settings.HOME / "erased"
    marks.mkdir(exist_ok=True)
    (marks / speaker.uid.hex).touch()
    concerned = Job.objects.filter(Q(speaker=speaker) | Q(pk__in=traces.find(speaker).jobs))
    for job in list(concerned.filter(state__in=Job.ACTIVE)):
        jobs.cancel(job)
    with ExitStack() as held:
        for name in sorted(
            {job.lock_name for job in concerned.filter(state=Job.State.CANCELLED).exclude(started=None)}
        ):
            held.enter_context(storage.lock(name))  # waits until they have stopped writing
        left = traces.find(speaker)
        for folder in left.folders:
            shutil.rmtree(folder, ignore_errors=True)
        with transaction.atomic():
            speaker_erasing.send(None, speaker=speaker)
            for job in list(Job.objects.filter(pk__in=left.jobs, state__in=Job.ACTIVE)):  # queued while we waited
                jobs.cancel(job)
            note = "The report named a speaker who has been erased."
            Job.objects.filter(pk__in=left.jobs).update(message=note, result=None, arguments={}, queue="")
            audit.record(user, audit.Action.ERASED, f"speaker {speaker.pk}", [speaker.corpus])
            speaker.delete()
    sweep()
    for copy in settings.HOME.glob("backups/before-upgrade-*"):
        copy.unlink()
    if not connection.in_atomic_block:
        _rewrite_database()


def _rewrite_database() -> None:
    """Deleted rows stay in a database's files until it is rewritten, and in PostgreSQL's statistics until renewed."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("VACUUM")
            return
        tables = ", ".join(connection.introspection.django_table_names(only_existing=True))
        cursor.execute("SET lock_timeout = '2s'")  # to wait for a backup's locks would hold up every page meanwhile
        with suppress(OperationalError):
            cursor.execute(f"VACUUM (FULL, ANALYZE) {tables}")
            cursor.execute("VACUUM FULL pg_statistic")
        cursor.execute("RESET lock_timeout")


def sweep() -> None:
    """Removes the folders of every speaker who was erased."""
    for mark in (settings.HOME / "erased").glob("*"):
        if not Speaker.objects.filter(uid=mark.name).exists():
            for area in ("files", "cache"):
                with suppress(FileNotFoundError):
                    shutil.rmtree(settings.HOME / area / mark.name)
