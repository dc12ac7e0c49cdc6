"""Kinds of job."""

from pathlib import Path
from typing import Any

from corpus import jobs
from corpus.errors import Refusal, Shortage
from corpus.importing.destination import Destination
from corpus.importing.report import Report
from corpus.importing.uploads import Upload

REPORT = "importing/_report.html"


@jobs.kind("import", "Import", lock="import", report=REPORT)
def import_files(run: jobs.Run, path: Path, speaker: str | None = None, session: str | None = None) -> dict[str, Any]:
    """For the command, which may name any path."""
    return _import(run, path, speaker, session, above=None)


@jobs.kind("import-plan", "Check before import", priority=31, report=REPORT)
def plan_upload(run: jobs.Run, token: str, speaker: str, session: str) -> dict[str, Any]:
    upload = _upload(run, token)
    try:
        return _import(run, upload.source(), speaker, session, above=(), dry_run=True)
    except Shortage:
        raise
    except Refusal as refusal:  # still a plan: its page lets the user change the names, or discard the files
        report = Report(dry_run=True)
        report.refuse("", refusal)
        return _finished(run, report)


@jobs.kind("import-upload", "Import", priority=30, lock="import", report=REPORT)
def import_upload(run: jobs.Run, token: str, speaker: str, session: str) -> dict[str, Any]:
    upload = _upload(run, token)
    report = _import(run, upload.source(), speaker, session, above=())
    upload.discard()
    return report


def _upload(run: jobs.Run, token: str) -> Upload:
    if run.job.user_id is None:  # which would otherwise mean the command line's rights
        raise Refusal("The account that sent these files has been removed.")
    return Upload(run.job.user_id, token)


def _import(
    run: jobs.Run,
    path: Path,
    speaker: str | None,
    session: str | None,
    above: tuple[str, ...] | None,
    dry_run: bool = False,
) -> dict[str, Any]:
    from corpus.importing.service import import_path

    destination = Destination(run.job.corpus, run.job.user, dry_run)
    return _finished(run, import_path(path, destination, speaker, session, above, run.progress))


def _finished(run: jobs.Run, report: Report) -> dict[str, Any]:
    run.progress(1, report.summary())
    return report.as_json()
