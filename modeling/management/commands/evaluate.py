from typing import Any

from django.core.management.base import CommandParser

from corpus.errors import Refusal
from corpus.formats.tables import csv_lines
from corpus.management import base
from modeling.experiments import tables, tasks


class Command(base.Command):
    help = "Run the papers' experiments on a speaker's valid takes"

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_speaker(parser)
        self.add_json(parser)
        parser.add_argument("--csv", action="store_true", help="print one table, with a row for each figure")
        parser.add_argument("--method", action="append", help="only this method; may be given several times")
        parser.add_argument("--seed", type=int, default=0, help="of the splits (default 0)")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["seed"] < 0:
            raise Refusal("The seed must be 0 or more.")
        speaker = base.find_speaker(options["speaker"], options["corpus"])
        order = {"methods": [method.lower() for method in options["method"]]} if options["method"] else {}
        result = self.run_job(tasks.evaluate, speaker, seed=options["seed"], helpers=True, **order).result
        assert result
        self.finish(
            options, "".join(csv_lines(tables.rows(result))) if options["csv"] else tables.as_text(result), result
        )
