"""Removing what killed processes and abandoned uploads leave behind."""

import shutil
import time
from contextlib import suppress

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection

from corpus.keeping import erasure

DAY = 24 * 3600


def keep_tidy() -> None:
    """For a worker's thread."""
    while True:
        with suppress(OSError, DatabaseError):
            tidy()
        connection.close()
        time.sleep(3600)


def tidy() -> None:
    erasure.sweep()
    call_command("clearsessions", skip_checks=True)
    for pattern in ("tmp/*", "files/*/draft-*", "cache/*/**/draft-*", "locks/job-*"):
        for path in settings.HOME.glob(pattern):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - DAY:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
