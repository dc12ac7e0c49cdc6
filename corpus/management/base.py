"""What our commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from corpus import audit, jobs
from corpus.errors import Refusal
from corpus.models import Corpus, Job, Speaker
from corpus.progress import Show
from corpus.speakers import default_corpus


class Command(BaseCommand):
    """Raise `Refusal` to exit with one plain sentence."""

    requires_system_checks: list[str] = []  # they import every view, which a command has no need of
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"
    }  # fmt: skip

    def add_speaker(self, parser: CommandParser) -> None:
        parser.add_argument("speaker", help="the speaker's code")
        self.add_corpus(parser)

    def add_corpus(self, parser: CommandParser) -> None:
        parser.add_argument("--corpus", help="needed only where there are several")

    def add_json(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON document")

    def print_json(self, document: Any) -> None:
        self.stdout.write(json.dumps(document, ensure_ascii=False, indent=1, allow_nan=False))

    def finish(self, options: dict[str, Any], sentence: str, document: Any) -> None:
        if options["json"]:
            self.print_json(document)
        else:
            self.stdout.write(sentence)

    def run_job(self, kind: jobs.Kind, about: Speaker | Corpus, **arguments: Any) -> Job:
        """Does here what a worker would do, with progress on stderr."""
        with progress_bar() as show:
            job = jobs.run_now(kind, about, arguments, show)
        audit.record(None, audit.Action.CHANGED, f"job {job.pk} ({kind.name})", [about])
        return job


@contextmanager
def progress_bar() -> Iterator[Show]:
    """Appears only once the work has lasted a second. Into a file or a pipe, it is drawn less often."""
    from tqdm import tqdm

    shape = "{percentage:3.0f}% |{bar:24}| {elapsed} {desc}"
    interval = 0.1 if sys.stderr.isatty() else 5
    with tqdm(total=1, bar_format=shape, delay=1, leave=False, mininterval=interval, miniters=0) as bar:

        def show(share: float, message: str) -> None:
            bar.set_description_str(message, refresh=False)
            bar.update(min(share, 1) - bar.n)

        yield show


def find_corpus(name: str | None, create: bool = False) -> Corpus:
    """With no name, the only corpus. The simulated demo counts only if it is alone, and never takes an import."""
    if name:
        corpus = Corpus.objects.get_or_create(name=name)[0] if create else Corpus.objects.filter(name=name).first()
        if corpus is None:
            raise Refusal(f"There is no corpus called {name}.")
        return corpus
    if create or Corpus.objects.filter(simulated=False).exists():
        return default_corpus(None)
    if corpus := Corpus.objects.first():
        return corpus
    raise Refusal("There is no corpus yet: import some recordings first.")


def find_speaker(code: str, corpus: str | None = None) -> Speaker:
    """By exact code or, if that leaves no doubt, in any letter case."""
    speakers = (find_corpus(corpus).speakers if corpus else Speaker.objects).select_related("corpus")
    found = [speaker for speaker in speakers.all() if speaker.code.casefold() == code.casefold()]
    found = [speaker for speaker in found if speaker.code == code] or found
    found = [speaker for speaker in found if not speaker.corpus.simulated] or found
    if not found:
        raise Refusal(f"There is no speaker called {code}.")
    if len(found) > 1:
        raise Refusal(f"Several speakers are called {code}: give the exact code, and the corpus with --corpus.")
    return found[0]
