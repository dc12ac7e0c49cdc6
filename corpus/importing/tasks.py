"""Kinds of job."""

from pathlib import Path
from typing import Any

from corpus import jobs


@jobs.kind("import", "Import", priority=30, lock="import", report="importing/_report.html")
def import_files(run: jobs.Run, path: Path, speaker: str | None = None, session: str | None = None) -> dict[str, Any]:
    """For the command, which names any path."""
    from corpus.importing.destination import Destination
    from corpus.importing.service import import_path

    report = import_path(path, Destination(run.job.corpus), speaker, session, progress=run.progress)
    run.progress(1, report.summary())
    return report.as_json()
