"""Counting a speaker's right and wrong phones, visit by visit. A bad recording is never counted."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from django.db.models import Count, Exists, F, OuterRef, Q

from annotation import enrollment
from annotation.core import rule
from annotation.core.scoring import Outcome, Score, Tally
from annotation.models import Span
from corpus.models import Label, Speaker, Utterance

_OUTCOMES: dict[str, Outcome] = {rule.VALID: "right", rule.MISPRONOUNCED: "wrong"}
_UNCUT = Q(trim_start=None, trim_end=None, masks=[])


def whole_takes(speaker: Speaker) -> dict[int, Score]:
    """Each visit's valid takes, out of its valid and mispronounced ones."""
    takes = Utterance.objects.filter(session__speaker=speaker, verdict__in=_OUTCOMES)
    rows = takes.values_list("session").annotate(right=Count("pk", filter=Q(verdict=rule.VALID)), total=Count("pk"))
    return {visit: Score(right, total) for visit, right, total in rows}


def tallies(speaker: Speaker) -> list[Tally]:
    """A phone's own verdict decides. Without one it is right in a valid take, and beside a phone marked wrong."""
    takes = Utterance.objects.filter(session__speaker=speaker).exclude(verdict=rule.BAD_RECORDING)
    plain = takes.filter(_UNCUT, ~Exists(Span.objects.filter(utterance=OuterRef("pk")).exclude(verdict="")))
    counts: Counter[tuple[int, str, str, Outcome]] = Counter()
    # Most takes have no more than their own verdict, and the database counts those.
    for verdict, outcome in ((rule.VALID, "right"), (rule.MISPRONOUNCED, "suspect")):
        phones = Label.objects.filter(utterance__in=plain.filter(verdict=verdict), phone__isnull=False)
        rows = phones.values_list("utterance__session", "phone", "word_position").annotate(Count("pk"))
        counts.update({(*key, outcome): count for *key, count in rows})  # type: ignore[misc]
    others = takes.exclude(pk__in=plain)
    labels, spans = defaultdict(list), defaultdict(list)
    phones = Label.objects.filter(utterance__in=others, phone__isnull=False)
    for take, *label in phones.values_list("utterance", "pk", (F("start") + F("end")) / 2, "phone", "word_position"):
        labels[take].append(label)
    for span in Span.objects.filter(utterance__in=others).exclude(verdict=""):
        spans[span.utterance_id].append(span)
    for one in others.only("session", "verdict", "duration", "trim_start", "trim_end", "masks"):
        counts.update((one.session_id, *phone) for phone in _outcomes(one, labels[one.pk], spans[one.pk]))
    return [Tally(*key, count) for key, count in counts.items()]


def _outcomes(take: Utterance, labels: list[list], spans: list[Span]) -> Iterator[tuple[str, str, Outcome]]:
    cut = enrollment.not_speaker(take)
    unjudged: Outcome | None = None
    if take.verdict in _OUTCOMES:
        named = any(span.verdict == rule.MISPRONOUNCED for span in spans)
        unjudged = "right" if named or take.verdict == rule.VALID else "suspect"
    if not labels:  # a table may name its targets
        labels = [[None, (span.start + span.end) / 2, span.target, ""] for span in spans if span.target]
    own = {span.label_id: span for span in spans if span.label_id}
    for label, middle, sound, position in labels:
        if any(start <= middle < end for start, end in cut):
            continue
        over = [span.verdict for span in spans if span.start <= middle < span.end]
        if rule.BAD_RECORDING in over:
            continue
        if label in own:
            outcome = _OUTCOMES.get(own[label].verdict)
        elif over:  # inside a judged word or stretch
            outcome = "suspect" if rule.MISPRONOUNCED in over else _OUTCOMES.get(over[0])
        else:
            outcome = unjudged
        if outcome:
            yield sound, position, outcome
