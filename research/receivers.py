"""What the lower apps' changes mean for queries."""

from typing import Any

from django.dispatch import receiver

from corpus import jobs
from corpus.models import Speaker, Stream
from corpus.signals import speaker_erasing, takes_changed
from research import tasks


@receiver(takes_changed)
def prepare_coils(speaker: Speaker, utterance_ids: list[int], **_: Any) -> None:
    if Stream.objects.filter(utterance__in=utterance_ids, kind=Stream.Kind.EMA).exists():
        jobs.enqueue(tasks.prepare_coils, speaker, delay=5)


@receiver(speaker_erasing)
def forget_code(speaker: Speaker, **_: Any) -> None:
    from research import keeping  # which most commands can start without

    keeping.forget_code(speaker)
