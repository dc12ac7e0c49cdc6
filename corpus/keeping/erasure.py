"""Erasing a speaker: the one thing that deletes history."""

import json
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.db.models import Q

from corpus import access, audit, jobs, storage
from corpus.models import Job, Speaker
from corpus.signals import speaker_erasing


def mention(speaker: Speaker) -> re.Pattern[str]:
    """Finds the speaker's code as a word of its own."""
    return re.compile(rf"(?<![^\W_]){re.escape(speaker.code)}(?![^\W_])", re.IGNORECASE)


def erase(speaker: Speaker, user: access.Who = None) -> None:
    # The mark names a random id only. With it, `sweep` finishes an erasure that a crash has cut short.
    marks = settings.HOME / "erased"
    marks.mkdir(exist_ok=True)
    (marks / speaker.uid.hex).touch()
    concerned = Job.objects.filter(Q(speaker=speaker) | Q(pk__in=_traces(speaker)[0]))
    for job in list(concerned.filter(state__in=Job.ACTIVE)):
        jobs.cancel(job)
    with ExitStack() as held:
        for name in sorted(
            {job.lock_name for job in concerned.filter(state=Job.State.CANCELLED).exclude(started=None)}
        ):
            held.enter_context(storage.lock(name))  # waits until they have stopped writing
        reports, folders = _traces(speaker)
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        with transaction.atomic():
            speaker_erasing.send(None, speaker=speaker)
            note = "The report named a speaker who has been erased."
            Job.objects.filter(pk__in=reports).update(message=note, result=None, arguments={}, queue="")
            audit.record(user, audit.Action.ERASED, f"speaker {speaker.pk}", [speaker.corpus])
            speaker.delete()
    sweep()
    for copy in settings.HOME.glob("backups/before-upgrade-*"):
        copy.unlink()
    if not connection.in_atomic_block:
        _rewrite_database()


def _traces(speaker: Speaker) -> tuple[list[int], list[Path]]:
    """The ids of others' jobs that name the speaker, and the folders of unfinished imports that hold their files.

    An upload is theirs if one of its jobs names them, or if a name in it begins with their code.
    """
    named = mention(speaker)
    uploads = {folder.name.rpartition("-")[2]: folder for folder in settings.HOME.glob("tmp/upload-*")}
    elsewhere = Job.objects.filter(arguments__has_key="token").exclude(corpus=speaker.corpus_id)
    for job in elsewhere.only("arguments"):
        uploads.pop(job.arguments["token"], None)
    waiting = [*uploads.values(), *settings.HOME.glob("tmp/unpacked-*")]
    folders = {folder for folder in waiting if any(map(named.match, _names_in(folder)))}
    others = list(Job.objects.filter(corpus=speaker.corpus_id).exclude(speaker=speaker))
    upload_of = {job: uploads.get(job.arguments.get("token")) for job in others}
    naming = {
        job for job in others if named.search(json.dumps([job.message, job.result, job.arguments], ensure_ascii=False))
    }
    folders |= {upload for job in naming if (upload := upload_of[job])}
    return [job.pk for job in others if job in naming or upload_of[job] in folders], list(folders)


def _names_in(folder: Path) -> Iterator[str]:
    with suppress(FileNotFoundError):  # its import has just finished
        for path in folder.rglob("*"):
            yield path.name
            if path.suffix.lower() == ".zip":
                with suppress(zipfile.BadZipFile, OSError, ValueError), zipfile.ZipFile(path) as archive:
                    yield from (name for member in archive.namelist() for name in re.split(r"[/\\]", member))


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
