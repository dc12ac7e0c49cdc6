"""Teaching a corpus how words are said, and labelling the takes that waited for them."""

from collections.abc import Mapping
from typing import IO

from django.db import transaction

from corpus.models import Speaker
from modeling.speech import dictionary, lexicon, receivers


def load_dictionary(speaker: Speaker, file: IO[bytes], name: str) -> dictionary.Dictionary:
    loaded = dictionary.read(file.read(dictionary.LIMIT + 1), name)
    lexicon.load(speaker.corpus, loaded.entries)
    receivers.label_waiting(speaker.corpus, also=speaker)
    return loaded


@transaction.atomic
def type_in(speaker: Speaker, words: Mapping[str, list[str]]) -> None:
    """Replaces what was typed for each word. With no variants, the labels or the dictionary speak again."""
    typed = speaker.corpus.pronunciations
    typed.filter(word__in=words, typed=True).delete()
    for word, variants in words.items():
        for said in variants:
            typed.create(word=word, phones=said, typed=True)
    receivers.label_waiting(speaker.corpus, also=speaker)
