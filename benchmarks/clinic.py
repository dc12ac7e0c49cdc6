"""A busy clinic's database, made quickly by copying a few takes. The test of query counts uses this too."""

import copy
import random
from itertools import cycle, islice
from typing import Any

from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max
from django.urls import reverse

from annotation import verdicts
from annotation.models import Suggestion
from annotation.verdicts import Judgement
from corpus import speakers
from corpus.models import Job, Label, Membership, Session, Speaker, Stream, Tier, Utterance

RATERS = ("first", "second", "third")


@transaction.atomic
def grow(model: Speaker, more_speakers: int, visits: int, takes_a_visit: int) -> None:
    """Adds visits to `model` and to new speakers. Their takes share its files, and three raters have judged them."""
    originals = list(Utterance.objects.filter(session__speaker=model).prefetch_related("streams", "tiers", "labels"))
    known = Speaker.objects.count()
    everybody = [model, *(speakers.get_or_add(model.corpus, f"S{known + n:03}") for n in range(more_speakers))]
    copier = _Copier()
    for speaker in everybody:
        Job.objects.create(kind="adapt", title="Adapt", corpus=model.corpus, speaker=speaker, state="done")
        for _ in range(visits):
            session = speakers.get_or_add_session(speaker, f"visit-{speaker.sessions.count() + 1:02}")
            for number, take in enumerate(islice(cycle(originals), takes_a_visit)):
                copier.add(take, session, f"File{number:04}")
    copier.save()
    _judge(model, copier.rows[Utterance], [label for label in copier.rows[Label] if label.phone_id])
    Job.objects.filter(state="queued").delete()


class _Copier:
    """Numbers the rows itself, so that labels can point at each other before they are saved."""

    def __init__(self) -> None:
        self.rows: dict[Any, list] = {table: [] for table in (Utterance, Stream, Tier, Label)}
        self.last = {table: table.objects.aggregate(last=Max("pk"))["last"] or 0 for table in self.rows}

    def _copy(self, row: Any, **changes: Any) -> Any:
        table, twin = type(row), copy.copy(row)
        self.rows[table].append(twin)
        for name, value in {"pk": self.last[table] + len(self.rows[table]), **changes}.items():
            setattr(twin, name, value)
        return twin

    def add(self, take: Utterance, session: Session, name: str) -> None:
        pk = self._copy(take, session_id=session.pk, name=name, verdict="").pk
        for stream in take.streams.all():
            self._copy(stream, utterance_id=pk)
        tiers = {tier.pk: self._copy(tier, utterance_id=pk).pk for tier in take.tiers.all()}
        labels = {
            label.pk: self._copy(label, utterance_id=pk, session_id=session.pk, tier_id=tiers[label.tier_id])
            for label in take.labels.all()
        }
        for label in labels.values():
            for link in ("word_id", "previous_id", "next_id"):
                setattr(label, link, getattr(label, link) and labels[getattr(label, link)].pk)

    def save(self) -> None:
        for table, rows in self.rows.items():
            table.objects.bulk_create(rows)
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), list(self.rows)):
                cursor.execute(statement)


def _judge(model: Speaker, takes: list[Utterance], phones: list[Label]) -> None:
    """The first rater judges every take and every /k/; the others, a third and a fifth of them."""
    draw = random.Random(0)
    items = [(take.pk, None) for take in takes] + [(one.utterance_id, one.pk) for one in phones if one.phone_id == "k"]
    for name, step in zip(RATERS, (1, 3, 5), strict=True):
        user = User.objects.get_or_create(username=name)[0]
        Membership.objects.get_or_create(corpus=model.corpus, user=user, defaults={"role": "annotator"})
        values = cycle(["valid", "valid", "mispronounced", "valid", "valid", "bad-recording", "valid"])
        verdicts.record(user, [Judgement(take, next(values), label=label) for take, label in items[::step]])
    Suggestion.objects.bulk_create(
        Suggestion(utterance_id=one.utterance_id, start=one.start, end=one.end, suggestion="valid", score=draw.random())
        for one in phones
    )


def pages(speaker: Speaker) -> dict[str, str]:
    """The address of each main page of the product, for the speaker's latest visit."""
    session = speaker.sessions.latest("pk")
    take, queue = session.utterances.earliest("pk").pk, reverse("review-queue")
    routes = {
        **dict.fromkeys(["home", "jobs", "import", "query", "export", "corpora", "review", "agreement"]),
        **dict.fromkeys(["speaker", "versions", "progress", "speech", "evaluate", "record"], speaker.pk),
        **dict.fromkeys(["corpus", "audit"], speaker.corpus_id),
        **dict.fromkeys(["session", "session-setup"], session.pk),
        **dict.fromkeys(["take", "take-state", "take-streams"], take),
    }
    return {name: reverse(name, args=[pk] if pk else []) for name, pk in routes.items()} | {
        "queue of every take": queue,
        "queue of every take, doubtful first": f"{queue}?doubtful=1",
        "queue of every /k/": f"{queue}?phone=k",
        "queue of disagreements": f"{queue}?only=disputed",
    }
