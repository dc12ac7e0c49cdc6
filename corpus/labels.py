"""Storing tiers, and keeping the derived columns of labels true."""

import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import count, pairwise
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from corpus import phones
from corpus.formats import records
from corpus.models import Label, Phone, Tier, Utterance
from corpus.models.labels import Role
from corpus.prompts import prompt_words
from corpus.signals import labels_changed

PAUSE = 0.02  # seconds: a shorter gap between two phones is a slip of the hand
DERIVED = (
    *("role", "position", "session_id", "phone_id", "word_id", "word_position", "spelling"),
    *("previous_id", "next_id", "previous_phone", "next_phone"),
)
_derived = attrgetter(*DERIVED)


@dataclass(frozen=True)
class Offer:
    """Tiers for one take."""

    utterance: Utterance
    tiers: Sequence[records.Tier]
    by_machine: bool = False
    doubt: str = ""
    alphabet: str = ""  # guessed if it is not given


@transaction.atomic
def add_tiers(*offers: Offer) -> list[Utterance]:
    """Adds the tiers whose names each take lacks, in a few statements, and returns the takes that gained any.

    Words and phones that nobody has touched give way to new ones. Otherwise the machine adds nothing.
    """
    ids, present = [offer.utterance.pk for offer in offers if offer.tiers], defaultdict(list)
    touched = Exists(Label.objects.filter(tier=OuterRef("pk"), by_machine=False))
    for tier in Tier.objects.filter(utterance__in=ids).annotate(touched=touched):
        present[tier.utterance_id].append(tier)
    new = [pair for offer in offers for pair in _new_tiers(offer, present[offer.utterance.pk])]
    filled = {(tier.utterance_id, tier.role) for tier, _ in new if tier.role != Role.OTHER}
    replaced = [tier.pk for pk, tiers in present.items() for tier in tiers if (pk, tier.role) in filled]
    Tier.objects.filter(pk__in=replaced).delete()
    Tier.objects.bulk_create(tier for tier, _ in new)
    Label.objects.bulk_create(label for _, labels in new for label in labels)
    gained = list(dict.fromkeys(tier.utterance for tier, _ in new))
    Utterance.objects.filter(pk__in=[one.pk for one in gained]).update(revision=F("revision") + 1)  # pages are stale
    relink(*gained)
    return gained


def _new_tiers(offer: Offer, present: list[Any]) -> Iterator[tuple[Tier, list[Label]]]:
    """The rows to add to a take's `present` tiers."""
    kept = [tier for tier in present if tier.touched or tier.role == Role.OTHER]
    if offer.by_machine and any(tier.role == Role.PHONES for tier in kept):
        return
    names, roles = {tier.name for tier in kept}, {tier.role for tier in kept}
    positions = count(max((tier.position + 1 for tier in present), default=0))
    for record in offer.tiers:
        items = [item for item in record.items if item.text.strip()]
        texts = [item.text for item in items]
        role = phones.guess_role(record.name, texts) if record.kind == "interval" and items else Role.OTHER
        if role in roles if offer.by_machine else record.name in names:
            continue
        if role in roles:
            role = Role.OTHER
        roles.add(role)
        typed = role == Role.PHONES and not offer.by_machine
        tier = Tier(
            utterance=offer.utterance,
            name=record.name[:255],
            position=next(positions),
            kind=record.kind,
            role=role,
            alphabet=offer.alphabet or (phones.guess_alphabet(texts) if typed else "ipa"),
            doubt=offer.doubt,
        )
        shared = {"tier": tier, "utterance_id": offer.utterance.pk, "role": role, "by_machine": offer.by_machine}
        yield tier, [Label(position=n, start=i.start, end=i.end, text=i.text, **shared) for n, i in enumerate(items)]


@transaction.atomic
def relink(*utterances: Utterance) -> None:
    """Call after any change to takes' labels: renumbers them, and finds each one's symbol, word and neighbours."""
    tiers = Tier.objects.filter(utterance__in=utterances).in_bulk()
    labels = list(Label.objects.filter(utterance__in=utterances).order_by("tier", "start", "end", "position"))
    before, by_take = [_derived(label) for label in labels], defaultdict(list)
    for label in labels:
        by_take[label.utterance_id].append(label)
    for utterance in utterances:
        _derive(utterance, tiers, by_take[utterance.pk])
    changed = [label for label, was in zip(labels, before, strict=True) if _derived(label) != was]
    add_phones({label.phone_id for label in changed if label.phone_id})
    # An upsert: far quicker than bulk_update's CASE expressions.
    Label.objects.bulk_create(changed, update_conflicts=True, unique_fields=["id"], update_fields=DERIVED)
    labels_changed.send(None, utterances=utterances)


def _derive(utterance: Utterance, tiers: dict[int, Tier], labels: list[Label]) -> None:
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
