"""Finding the reference for a speaker."""

from corpus.models import Speaker
from modeling.models import Choice, Reference


def latest(speaker: Speaker) -> Reference | None:
    """The newest reference that was trained on this speaker."""
    return speaker.references.select_related("speaker", "file").order_by("number").last()


def for_speaker(speaker: Speaker, chosen: int | None = None) -> Reference | None:
    """The newest one of the reference speaker chosen for them or, with none chosen, the newest in their corpus."""
    chosen = chosen or Choice.objects.filter(speaker=speaker).values_list("reference_speaker", flat=True).first()
    found = Reference.objects.filter(speaker=chosen) if chosen else Reference.objects.all()
    return found.filter(speaker__corpus=speaker.corpus_id).select_related("speaker", "file").order_by("pk").last()
