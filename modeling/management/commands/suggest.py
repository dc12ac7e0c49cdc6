from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db.models import F

from annotation.models import Suggestion
from corpus import audit
from corpus.management import base
from modeling.speech import tasks

COLUMNS = ("start", "end", "target", "suggestion", "score", "produced", "reason")


class Command(base.Command):
    help = "Guess which phones are mispronounced and which takes are badly recorded. No verdict is changed"

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_speaker(parser)
        self.add_json(parser)
        parser.add_argument("--out", type=Path, metavar="FILE.csv", help="gets a row for each phone and each fault")

    def handle(self, *args: Any, **options: Any) -> None:
        from corpus.formats import tables

        speaker = base.find_speaker(options["speaker"], options["corpus"])
        job = self.run_job(tasks.suggest, speaker)
        if path := options["out"]:
            take = ("utterance__session__speaker__code", "utterance__session__name", "utterance__name")
            rows = Suggestion.objects.filter(utterance__session__speaker=speaker)
            rows = rows.order_by(*take, F("start").asc(nulls_first=True))
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("w", encoding="utf-8", newline="") as file:
                tables.write_csv(file, [("speaker", "session", "take", *COLUMNS), *rows.values_list(*take, *COLUMNS)])
            audit.record(None, audit.Action.EXPORTED, "suggestions", [speaker])
        self.finish(options, job.message, job.result)
