from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.tables import import_table
from corpus.formats.files import read_bytes
from corpus.formats.text import TEXT_LIMIT
from corpus.management import base


class Command(base.Command):
    help = "Import verdicts on takes and phones from a table"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="CSV or .xlsx: speaker, session, take, verdict, [start, end]")
        self.add_corpus(parser)
        self.add_json(parser)

    def handle(self, *args: Any, file: Path, corpus: str | None, **options: Any) -> None:
        within = base.find_corpus(corpus) if corpus else None
        outcome = import_table(None, read_bytes(file, TEXT_LIMIT), file.name, within)
        self.finish(options, str(outcome), asdict(outcome))
