"""Tying judged stretches to phone labels, which may arrive later, or be replaced."""

from collections.abc import Sequence
from typing import Any

from annotation.core import rule
from annotation.core.stretches import SAME_TIME, likeness, most_like
from annotation.models import Span
from annotation.signals import verdicts_changed
from corpus.models import Label, Utterance

SAME_PHONE = 0.5  # above this likeness, no two separate stretches can claim one label
NEAR_PHONE = 0.3  # enough for a label that nothing else claims: aligners put boundaries some 20 ms off
HELD = 0.8  # the share of a phone that a stretch must cover to hold it
HARMLESS = ("", rule.VALID)


def _holds_several(phones: Sequence[Label], start: float, end: float) -> bool:
    """A verdict on a word is not one on its longest phone."""
    held = [min(label.end, end) - max(label.start, start) > HELD * (label.end - label.start) for label in phones]
    return sum(held) > 1


def find(spans: Sequence[Span], phones: Sequence[Label], start: float, end: float) -> Span | None:
    """The span, among a take's, that these times mean."""
    if _holds_several(phones, start, end):
        return next((span for span in spans if abs(span.start - start) + abs(span.end - end) < SAME_TIME), None)
    if same := most_like(spans, start, end, above=0.9):
        return same
    label = most_like(phones, start, end, above=SAME_PHONE)
    return next((span for span in spans if label and span.label_id == label.pk), None)


def attach(spans: Sequence[Span], phones: Sequence[Label]) -> None:
    """Gives each loose span of a take the free phone most like it, and each span its phone's symbol. Saves nothing."""
    by_id = {label.pk: label for label in phones}
    taken = {span.label_id for span in spans}
    pairs = [
        (fit + (label.phone_id == span.target), span, label)
        for span in spans
        if span.label_id is None and not _holds_several(phones, span.start, span.end)
        for label in phones
        if (fit := likeness(label, span.start, span.end)) > NEAR_PHONE
    ]
    for _, span, label in sorted(pairs, key=lambda pair: -pair[0]):
        if span.label_id is None and label.pk not in taken:
            span.label_id = label.pk
            taken.add(label.pk)
    for span in spans:
        if span.label_id in by_id:
            span.target = by_id[span.label_id].phone_id or ""


def follow_labels(utterances: Sequence[Utterance], **_: Any) -> None:
    """Receives `labels_changed`."""
    judged = Utterance.objects.filter(pk__in=Span.objects.filter(utterance__in=utterances).values("utterance"))
    speakers = set()
    for take in judged.select_related("session__speaker").prefetch_related("spans"):
        spans = list(take.spans.all())
        attach(spans, list(take.labels.filter(phone__isnull=False)))
        Span.objects.bulk_update(spans, ["label", "target"])
        if any(span.verdict not in HARMLESS for span in spans):
            speakers.add(take.session.speaker)
    for speaker in speakers:
        verdicts_changed.send(None, speaker=speaker)  # what their spans leave out may have moved
