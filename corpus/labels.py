"""Storing tiers, and keeping the derived columns of labels true."""

import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from operator import attrgetter

from django.db import transaction
from django.db.models import F

from corpus import phones
from corpus.formats import records
from corpus.models import Label, Phone, Utterance
from corpus.models.labels import Role
from corpus.prompts import prompt_words
from corpus.signals import labels_changed

PAUSE = 0.02  # seconds: a shorter gap between two phones is a slip of the hand
DERIVED = (
    *("role", "position", "session_id", "phone_id", "word_id", "word_position", "spelling"),
    *("previous_id", "next_id", "previous_phone", "next_phone"),
)
_derived = attrgetter(*DERIVED)


@transaction.atomic
def add_tiers(
    utterance: Utterance,
    tiers: Sequence[records.Tier],
    *,
    by_machine: bool = False,
    doubt: str = "",
    alphabet: str = "",
) -> bool:
    """Adds the tiers whose names the take lacks, and says whether there were any.

    Words and phones that nobody has touched give way to new ones. Otherwise the machine adds nothing.
    """
    if not tiers:
        return False
    present = list(utterance.tiers.all())
    touched = set(utterance.labels.filter(by_machine=False).values_list("tier", flat=True)) if present else set()
    kept = [tier for tier in present if tier.pk in touched or tier.role == Role.OTHER]
    if by_machine and any(tier.role == Role.PHONES for tier in kept):
        return False
    names, roles, added = {tier.name for tier in kept}, {tier.role for tier in kept}, False
    position = max((tier.position + 1 for tier in present), default=0)
    for record in tiers:
        items = [item for item in record.items if item.text.strip()]
        texts = [item.text for item in items]
        role = phones.guess_role(record.name, texts) if record.kind == "interval" and items else Role.OTHER
        if role in roles if by_machine else record.name in names:
            continue
        if role in roles:
            role = Role.OTHER
        roles.add(role)
        if role != Role.OTHER and present:
            utterance.tiers.filter(role=role).delete()
        tier = utterance.tiers.create(
            name=record.name[:255],
            position=position,
            kind=record.kind,
            role=role,
            alphabet=alphabet or ("ipa" if by_machine or role != Role.PHONES else phones.guess_alphabet(texts)),
            doubt=doubt,
        )
        Label.objects.bulk_create(
            Label(tier=tier, utterance=utterance, role=role, position=index, by_machine=by_machine, **asdict(item))
            for index, item in enumerate(items)
        )
        position, added = position + 1, True
    if added:
        Utterance.objects.filter(pk=utterance.pk).update(revision=F("revision") + 1)  # open pages are now stale
        relink(utterance)
    return added


@transaction.atomic
def relink(utterance: Utterance) -> None:
    """Call after any change to a take's labels: renumbers them, and finds each one's symbol, word and neighbours."""
    tiers = {tier.pk: tier for tier in utterance.tiers.all()}
    labels = list(utterance.labels.order_by("tier", "start", "end", "position"))
    before = [_derived(label) for label in labels]
    by_tier: dict[int, list[Label]] = defaultdict(list)
    for label in labels:
        tier = tiers[label.tier_id]
        label.role, label.position, label.session_id = tier.role, len(by_tier[tier.pk]), utterance.session_id
        by_tier[tier.pk].append(label)
        symbol = phones.to_ipa(label.text, tier.alphabet) if tier.role == Role.PHONES else ""
        label.phone_id = symbol[:32] or None
        label.word_id = label.previous_id = label.next_id = None
        label.word_position = label.spelling = label.previous_phone = label.next_phone = ""
    spoken = [label for label in labels if label.phone_id]
    words = [label for label in labels if label.role == Role.WORDS]
    _place_in_words(spoken, words)
    _spell(spoken, words, utterance.prompt)
    for members in by_tier.values():
        _link_neighbours(members)
    changed = [label for label, was in zip(labels, before, strict=True) if _derived(label) != was]
    add_phones({label.phone_id for label in changed if label.phone_id})
    # An upsert: far quicker than bulk_update's CASE expressions.
    Label.objects.bulk_create(changed, update_conflicts=True, unique_fields=["id"], update_fields=DERIVED)
    labels_changed.send(None, utterance=utterance)


def spelled(text: str) -> str:
    """A word as queries look it up."""
    return unicodedata.normalize("NFC", text.strip().lower())[:100]


def _spell(spoken: list[Label], words: list[Label], prompt: str) -> None:
    """A silence has no spelling. "Noise" is a word all the same if it holds phones, or if the prompt asks for it."""
    voiced, asked = {phone.word_id for phone in spoken}, prompt_words(prompt)
    for word in words:
        if not phones.is_silence(word.text) or word.pk in voiced or spelled(word.text) in asked:
            word.spelling = spelled(word.text)
    spellings: dict[int | None, str] = {word.pk: word.spelling for word in words}
    for phone in spoken:
        phone.spelling = spellings.get(phone.word_id, "")


def _link_neighbours(tier: list[Label]) -> None:
    """Words are neighbours across a pause, and phones are not."""
    for first, second in pairwise(label for label in tier if label.role != Role.WORDS or label.spelling):
        if first.role == Role.PHONES:
            if not (first.phone_id and second.phone_id and second.start - first.end < PAUSE):
                continue
            first.next_phone, second.previous_phone = second.phone_id, first.phone_id
        first.next_id, second.previous_id = second.pk, first.pk


def _place_in_words(spoken: list[Label], words: list[Label]) -> None:
    """A phone belongs to the word that holds its middle."""
    starts, within = [word.start for word in words], defaultdict(list)
    for phone in spoken:
        middle = (phone.start + phone.end) / 2
        index = bisect_right(starts, middle) - 1
        if index >= 0 and middle <= words[index].end:
            within[words[index].pk].append(phone)
    for word, members in within.items():
        for phone in members:
            phone.word_id, phone.word_position = word, Label.Place.MEDIAL
        members[-1].word_position = Label.Place.FINAL
        members[0].word_position = Label.Place.INITIAL if len(members) > 1 else Label.Place.ONLY


def add_phones(symbols: set[str]) -> None:
    """Puts these symbols in the inventory's table. One that is not IPA has no features."""
    unknown = phones.Phone("", vowel=False, voiced=False)
    rows = [Phone(**asdict(phones.features(symbol) or unknown) | {"symbol": symbol}) for symbol in sorted(symbols)]
    Phone.objects.bulk_create(rows, ignore_conflicts=True)
