from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from corpus import audit
from corpus.keeping import backup
from corpus.management import base
from corpus.models import Corpus


class Command(base.Command):
    help = "Write everything to one zip file, also while the server runs"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a new file; it is not encrypted")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with base.progress_bar() as show:
            backup.write(file, show=show)
        audit.record(None, audit.Action.EXPORTED, "backup", Corpus.objects.all())
        self.stdout.write(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")
