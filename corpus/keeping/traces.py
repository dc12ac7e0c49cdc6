"""Finding what a speaker has left outside their own rows and folders."""

import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from corpus.models import Job, Speaker


class Traces(NamedTuple):
    jobs: list[int]  # imports, and other speakers' jobs, that name this one
    folders: set[Path]  # of unfinished imports


def mention(speaker: Speaker) -> re.Pattern[str]:
    """Finds the speaker's code as a word of its own."""
    return re.compile(rf"(?<![^\W_]){re.escape(speaker.code)}(?![^\W_])", re.IGNORECASE)


def find(speaker: Speaker) -> Traces:
    """An upload is the speaker's if one of its jobs names them, or if a name in it begins with their code."""
    named = mention(speaker)
    if speaker.code.isdigit() or len(speaker.code) == 1:  # any report holds "12" or "a": it must be a whole name
        named = re.compile(rf'(?<![^"/]){re.escape(speaker.code)}(?![^"/])', re.IGNORECASE)
    uploads = {folder.name.rpartition("-")[2]: folder for folder in settings.HOME.glob("tmp/upload-*")}
    for job in Job.objects.filter(arguments__has_key="token").exclude(corpus=speaker.corpus_id).only("arguments"):
        uploads.pop(job.arguments["token"], None)
    waiting = [*uploads.values(), *settings.HOME.glob("tmp/unpacked-*")]
    folders = {folder for folder in waiting if any(map(named.match, _names_in(folder)))}
    others = Job.objects.filter(corpus=speaker.corpus_id).exclude(speaker=speaker)
    upload_of = {job: uploads.get(job.arguments.get("token")) for job in others}
    naming = {
        job for job in others if named.search(json.dumps([job.message, job.result, job.arguments], ensure_ascii=False))
    }
    folders |= {upload for job in naming if (upload := upload_of[job])}
    return Traces([job.pk for job in others if job in naming or upload_of[job] in folders], folders)


def _names_in(folder: Path) -> Iterator[str]:
    with suppress(FileNotFoundError):  # its import has just finished
        for path in folder.rglob("*"):
            if path.suffix.lower() != ".zip":
                yield path.name
                continue
            yield path.stem
            with suppress(zipfile.BadZipFile, OSError, ValueError), zipfile.ZipFile(path) as archive:
                yield from (name for member in archive.namelist() for name in re.split(r"[/\\]", member))
