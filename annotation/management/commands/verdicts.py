from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.tables import import_table
from corpus.formats.files import read_bytes
from corpus.formats.text import TEXT_LIMIT
from corpus.management import base


class Command(base.Command):
    help = "Imports verdicts from a table: speaker, session, take and verdict, and start and end for one phone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a CSV or .xlsx file")
        self.add_corpus(parser)
        self.add_json(parser)

    def handle(self, *args: Any, file: Path, corpus: str | None, json: bool, **options: Any) -> None:
        within = base.find_corpus(corpus) if corpus else None
        outcome = import_table(None, read_bytes(file, TEXT_LIMIT), file.name, within)
        if json:
            self.print_json({"added": outcome.added, "known": outcome.known, "blank": outcome.blank})
        else:
            self.stdout.write(str(outcome))
