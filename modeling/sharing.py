"""A trained reference as one file, to be loaded at another clinic."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from django.db import transaction

from corpus import access, audit, speakers
from corpus.errors import Refusal
from corpus.models import Corpus, Speaker
from modeling import inputs, loading, references, training
from modeling.core import archive
from modeling.core import reference as core
from modeling.models import Reference


@archive.storable
@dataclass(frozen=True, eq=False)
class SharedReference:
    reference: core.Reference
    prompts: tuple[tuple[str, str, tuple[str, ...]], ...]  # key, text, phones


def save(speaker: Speaker, file: IO[bytes], user: access.Who = None) -> None:
    if (row := references.latest(speaker)) is None:
        raise Refusal(f"No reference has been trained on {speaker}.")
    nameless = replace(loading.reference(row), takes=(), left_out=())  # session and file names stay at home
    prompts = tuple((key, prompt["text"], tuple(prompt["phones"])) for key, prompt in row.prompts.items())
    archive.save(SharedReference(nameless, prompts), file)
    audit.record(user, audit.Action.EXPORTED, f"reference {row.pk}", [speaker])


@transaction.atomic
def load(corpus: Corpus, code: str, file: Path | IO[bytes], user: access.Who = None) -> Reference:
    """Makes the file the next reference of the speaker with this code, who need have no takes."""
    shared = archive.load(SharedReference, file)
    try:
        prompts = {key: {"text": str(text), "phones": list(phones)} for key, text, phones in shared.prompts}
        whole = prompts.keys() >= set(shared.reference.prompts) and shared.reference.seconds > 0
    except (AttributeError, TypeError, ValueError):
        whole = False
    if not whole:
        raise Refusal("This reference file is damaged.")
    speaker = speakers.get_or_add(corpus, code, user)
    if not speaker.is_reference and speaker.sessions.exists():
        raise Refusal(f"{speaker} has takes of their own: load the reference under a new code.")
    return training.adopt(speaker, shared.reference, prompts, [], inputs.digest(prompts))
