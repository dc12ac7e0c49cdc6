"""Giving verdicts: the one place that writes them, and that keeps the verdicts in force true."""

import math
import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction

from annotation import spans
from annotation.blinding import unblinded
from annotation.core import rule
from annotation.core.rule import Kind
from annotation.models import Rating, Span, Verdict
from annotation.models.verdicts import Error
from annotation.signals import verdicts_changed
from corpus import access, audit, phones
from corpus.errors import Refusal
from corpus.models import Label, Session, Speaker, Utterance

BATCH = 2000  # takes in memory at once
NOTE_LIMIT = 2000
NOT_YOURS = "That take is not there, or is not yours to judge."
rater_name = audit.name_of


@dataclass(frozen=True)
class Judgement:
    """A verdict to give: on the take, unless a span, a phone's label or times name a part of it.

    Give a label's times with its id, and the verdict finds its place even if the label has gone meanwhile.
    """

    take: int
    value: str
    span: int | None = None
    label: int | None = None
    start: float | None = None
    end: float | None = None
    target: str = ""
    produced: str = ""
    error: str = ""
    note: str = ""
    kind: str = Kind.RATING
    key: str = ""  # the sender's own id for this verdict: one that was stored before is not stored again
    undoes: str = ""  # with the value "withdrawn": take back only the verdict with this key
    rater: str = ""  # for a table that names its raters
    source: str = ""

    @property
    def on_part(self) -> bool:
        return (self.span, self.label, self.start, self.end) != (None,) * 4


def check(given: Judgement, duration: float) -> None:
    """Refuses a verdict that makes no sense on a take of this length."""
    if given.value not in Verdict.Value or given.kind not in set(Kind):
        raise Refusal(f'"{given.value}" is not a verdict: use {", ".join(Verdict.Value.values)}.')
    if given.error and given.error not in Error:
        raise Refusal(f'"{given.error}" is not a kind of error: use {", ".join(Error.values)}.')
    if given.undoes and given.value != rule.WITHDRAWN:
        raise Refusal("Only a withdrawal can undo a verdict.")
    if len(given.note) > NOTE_LIMIT or max(len(given.produced), len(given.target)) > 16:
        raise Refusal(f"A phone may have 16 characters, and a note {NOTE_LIMIT:,}.")
    if max(len(given.key), len(given.undoes), len(given.source)) > 64 or len(given.rater) > 160:
        raise Refusal("A verdict's key may have 64 characters, and its rater's name 150.")
    if given.start is None and given.end is None:
        return
    if given.start is None or given.end is None or not -math.inf < given.start < given.end < math.inf:
        raise Refusal("A verdict on a part of a take needs a start and a later end, in seconds.")
    if given.label is None and given.span is None and (given.end <= 0 or (duration and given.start >= duration)):
        raise Refusal(f"{given.start:g} to {given.end:g} s lies outside the take, which lasts {duration:.2f} s.")


@transaction.atomic
def record(user: access.Who, judgements: Sequence[Judgement]) -> list[Verdict]:
    """Stores all of these verdicts or none, and returns those that are new. `None` is the command line."""
    by_take = defaultdict(list)
    for given in judgements:
        by_take[given.take].append(given)
    ids = sorted(by_take)
    added: list[Verdict] = []
    changed: set[int] = set()
    for first in range(0, len(ids), BATCH):
        sheets = _open(user, ids[first : first + BATCH])
        for sheet in sheets:
            for given in by_take[sheet.take.pk]:
                sheet.add(user, given)
        changed |= _save(sheets)
        added += [verdict for sheet in sheets for verdict in sheet.added]
    for speaker in Speaker.objects.filter(sessions__in=changed).distinct():
        verdicts_changed.send(None, speaker=speaker)
    return added


@transaction.atomic
def give(user: access.Who, judgements: Sequence[Judgement]) -> list[Verdict]:
    """`record`, with an event in the audit log for each speaker who got a new verdict."""
    added = record(user, judgements)
    takes = {verdict.utterance_id for verdict in added}
    what = f"take {min(takes)}" if len(takes) == 1 else f"{len(takes)} takes"
    speakers = Speaker.objects.filter(sessions__utterances__in=takes).distinct()
    audit.record(user, audit.Action.CHANGED, f"{what} (verdicts)", speakers)
    return added


def symbol(typed: str) -> str:
    """IPA, which a rater may type as SAMPA. What is neither is kept as it is."""
    spellings = [phones.to_ipa(typed), phones.to_ipa(typed, "sampa")]
    return next(filter(phones.features, spellings), spellings[0])[:32]


@dataclass
class _Sheet:
    """One take with all that has been said of it, while it is being written to."""

    take: Utterance
    blind: bool
    phones: list[Label] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    history: list[Verdict] = field(default_factory=list)
    added: list[Verdict] = field(default_factory=list)

    def about(self, span: Span | None) -> list[Verdict]:
        return [verdict for verdict in self.history if verdict.span is span]

    def add(self, user: access.Who, given: Judgement) -> None:
        check(given, self.take.duration)
        if self.blind and (given.kind != Kind.RATING or given.source):
            raise Refusal("A blind rater gives ratings only: ask a therapist or the corpus's owner.")
        rater = given.rater or rater_name(user)
        own = {verdict.key: verdict for verdict in self.history if verdict.rater == rater}
        if given.key in own or (given.undoes and given.undoes not in own):
            return
        wrong = given.value == rule.MISPRONOUNCED
        verdict = Verdict(
            utterance_id=self.take.pk,
            span=own[given.undoes].span if given.undoes else self._span(given),
            value=given.value,
            produced=symbol(given.produced) if wrong else "",
            error=given.error if wrong else "",
            note=given.note,
            kind=given.kind,
            blind=self.blind,
            user_id=user.pk if user else None,
            rater=rater,
            key=given.key or uuid.uuid4().hex,
            undoes=given.undoes,
            source=given.source,
        )
        if not ((given.kind == Kind.TABLE or given.rater) and self._repeats(verdict)):
            self.history.append(verdict)
            self.added.append(verdict)

    def _repeats(self, row: Verdict) -> bool:
        """Whether a table's row says nothing new. The same file again does not overrule what people said since."""
        history = self.about(row.span)
        earlier = [v for v in history if v.kind == row.kind and (row.kind == Kind.TABLE or v.rater == row.rater)]
        if not earlier:
            return row.value == rule.WITHDRAWN
        last = earlier[-1]
        same = (last.value, last.produced, last.error, last.note) == (row.value, row.produced, row.error, row.note)
        return same and (row.kind != Kind.TABLE or last.source == row.source or last is history[-1])

    def _span(self, given: Judgement) -> Span | None:
        if not given.on_part:
            return None
        for span in self.spans:
            if (given.span and span.pk == given.span) or (given.label and span.label_id == given.label):
                return span
        if label := next((label for label in self.phones if label.pk == given.label), None):
            span = Span(label_id=label.pk, start=label.start, end=label.end)
        elif given.start is None or given.end is None:
            raise Refusal("The take has no such phone.")
        elif found := spans.find(self.spans, self.phones, given.start, given.end):
            return found
        else:
            span = Span(start=given.start, end=given.end, target=symbol(given.target))
        span.utterance_id = self.take.pk
        self.spans.append(span)
        return span


def _open(user: access.Who, ids: list[int]) -> list[_Sheet]:
    """Locks the takes, so that two raters at once each see the other's verdict."""
    allowed = access.takes(user, access.Can.JUDGE).filter(pk__in=ids).select_for_update(of=["self"], no_key=True)
    takes = list(allowed.order_by("pk").only("session", "duration", "verdict"))
    if len(takes) < len(ids):
        raise Refusal(NOT_YOURS)
    sighted = set(Session.objects.filter(speaker__in=unblinded(user), utterances__in=ids).values_list("pk", flat=True))
    sheets = {take.pk: _Sheet(take, blind=take.session_id not in sighted) for take in takes}
    labels = Label.objects.filter(utterance__in=ids, phone__isnull=False)
    for label in labels.only("utterance", "start", "end", "phone"):
        sheets[label.utterance_id].phones.append(label)
    known: dict[int | None, Span] = {span.pk: span for span in Span.objects.filter(utterance__in=ids)}
    for span in known.values():
        sheets[span.utterance_id].spans.append(span)
    for verdict in Verdict.objects.filter(utterance__in=ids).order_by("pk"):
        verdict.span = known.get(verdict.span_id)
        sheets[verdict.utterance_id].history.append(verdict)
    return list(sheets.values())


def _save(sheets: list[_Sheet]) -> set[int]:
    """Writes the new verdicts and what follows from them. Returns the sessions in which a verdict in force changed."""
    sheets = [sheet for sheet in sheets if sheet.added]
    changed: set[int] = set()
    takes_by_verdict = defaultdict(list)
    judged: list[Span] = []
    ratings: list[Rating] = []
    for sheet in sheets:
        spans.attach(sheet.spans, sheet.phones)
        for span in [None, *sheet.spans]:
            history = sheet.about(span)
            value, votes = rule.in_force(history)
            ratings += [
                Rating(utterance_id=sheet.take.pk, span=span, rater=rater, value=own.value, produced=own.produced)
                for rater, own in rule.ratings(history).items()
            ]
            if span is None:
                value = "" if value == rule.CANNOT_JUDGE else value
                if value != sheet.take.verdict:
                    takes_by_verdict[value].append(sheet.take.pk)
                    changed.add(sheet.take.session_id)
            elif history:
                if value != span.verdict:
                    changed.add(sheet.take.session_id)
                span.verdict = value
                span.produced, span.error = rule.details(value, votes)
                judged.append(span)
    Span.objects.bulk_create(
        judged,
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["label", "target", "verdict", "produced", "error"],
    )
    Verdict.objects.bulk_create(verdict for sheet in sheets for verdict in sheet.added)
    Rating.objects.filter(utterance__in=[sheet.take.pk for sheet in sheets]).delete()
    Rating.objects.bulk_create(ratings)
    for value, ids in takes_by_verdict.items():
        Utterance.objects.filter(pk__in=ids).update(verdict=value)
    return changed
