from typing import Any

from django.core.management.base import CommandParser

from corpus.errors import Refusal
from corpus.keeping.erasure import erase
from corpus.management import base


class Command(base.Command):
    help = "Erase a speaker with all of their takes, verdicts and models"

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_speaker(parser)
        parser.add_argument("--yes", action="store_true", help="it cannot be undone")

    def handle(self, *args: Any, **options: Any) -> None:
        speaker = base.find_speaker(options["speaker"], options["corpus"])
        if not options["yes"]:
            raise Refusal(f"Erasing {speaker} of {speaker.corpus} cannot be undone: add --yes to go ahead.")
        erase(speaker)
        self.stdout.write(f"{speaker} is erased. Backups and exports made earlier still hold their data.")
