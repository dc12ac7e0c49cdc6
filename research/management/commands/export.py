from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from corpus.management import base
from research.exporting import service


class Command(base.Command):
    help = "Write labels and verdicts, tables, an emuDB or an archive into a folder"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--speaker", help="default: all")
        parser.add_argument("--format", type=str.lower, choices=service.FORMATS, default="textgrid")
        parser.add_argument("--with-sound", action="store_true", help="put a WAV beside each TextGrid or ELAN file")
        self.add_corpus(parser)

    def handle(self, *args: Any, folder: Path, format: str, with_sound: bool, **options: Any) -> None:
        speaker = base.find_speaker(options["speaker"], options["corpus"]) if options["speaker"] else None
        corpus = speaker.corpus if speaker else base.find_corpus(options["corpus"])
        selection = service.select(None, corpus, speaker, format, with_sound)
        with base.progress_bar() as selection.progress:
            count = service.to_folder(selection, format, folder)
        for problem in dict.fromkeys(selection.problems):
            self.stderr.write(problem)
        self.stdout.write(f"{count:,} file{'s' * (count != 1)} written to {folder}.")
