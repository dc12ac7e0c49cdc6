from typing import Any

from django.core.management.base import CommandParser

from corpus.errors import Refusal
from corpus.keeping import verify
from corpus.management import base
from corpus.models import StoredFile


class Command(base.Command):
    help = "Check every stored file against its checksum"

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_json(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        with base.progress_bar() as show:
            faults = list(verify.faults(show))
        count = StoredFile.objects.count()
        lines = [f"{fault['file']} {fault['fault']} ({fault['path']})" for fault in faults]
        self.finish(options, "\n".join(lines) or f"All {count:,} files are intact.", {"files": count, "faults": faults})
        if faults:
            raise Refusal(f"{len(faults):,} of {count:,} files are damaged or missing: copy them back from a backup.")
