"""Changes to labels, for `history.edit`. A judged stretch moves with its boundaries, and no change removes one."""

from annotation.core.stretches import SAME_TIME
from annotation.editing.takes import check_within
from annotation.models import Span
from annotation.spans import HARMLESS
from corpus.errors import Refusal, Stale
from corpus.models import Label, Utterance
from corpus.models.labels import Role

SHORTEST = 0.002  # seconds


def move(take: Utterance, label: int, edge: str, time: float) -> str:
    """Moves a label's "start" or "end". Neighbours follow, and words and phones keep the boundaries that they share."""
    chosen = _label(take, label)
    check_within(take, time)
    was = getattr(chosen, edge)
    labels = take.labels.filter(tier=chosen.tier_id) if chosen.role == Role.OTHER else take.labels.exclude(role="other")
    moved = [one for one in labels if _shift(one, was, time)]
    for one in moved:
        _save(one)
    for one in moved:
        _check_fits(one)
    for span in Span.objects.filter(label__in=moved):
        if _shift(span, was, time) and span.start < span.end:
            span.save(update_fields=["start", "end"])
    return f"Moved the {edge} of “{chosen}” from {was:.3f} to {time:.3f} s"


def split(take: Utterance, label: int, time: float) -> str:
    """The longer part stays the same label. A verdict goes on covering both."""
    kept = _label(take, label)
    if not kept.start + SHORTEST <= time <= kept.end - SHORTEST:
        raise Refusal(f"Put the cursor inside “{kept}” to split it.")
    other = Label(tier_id=kept.tier_id, utterance=take, role=kept.role, position=kept.position, text=kept.text)
    if time - kept.start >= kept.end - time:
        other.start, other.end, kept.end = time, kept.end, time
    else:
        other.start, other.end, kept.start = kept.start, time, time
    _save(kept)
    _save(other)
    return f"Split “{kept}” at {time:.3f} s"


def merge(take: Utterance, label: int) -> str:
    """Joins a label with the next. The graver verdict stays with it; the other stays on its own stretch."""
    first = _label(take, label)
    second = take.labels.filter(tier=first.tier_id, position=first.position + 1).first()
    if second is None:
        raise Refusal(f"There is no label after “{first}” to join it with.")
    summary = f"Joined “{first}” and “{second}”"
    spans = list(Span.objects.filter(label__in=[first, second]).order_by("start"))
    if first.text != second.text:
        first.text += second.text if first.role == Role.PHONES else f" {second.text}"
    first.end = max(first.end, second.end)
    _save(first)
    second.delete()
    if spans:
        gravest = max(spans, key=lambda span: (span.verdict not in HARMLESS, span.verdict != ""))
        Span.objects.filter(label=first).update(label=None)
        Span.objects.filter(pk=gravest.pk).update(label=first)
    return summary


def relabel(take: Utterance, label: int, text: str) -> str:
    """Empty text removes the label."""
    chosen = _label(take, label)
    was, chosen.text = chosen.text, text.strip()
    if chosen.text:
        _save(chosen)
        return f"Relabelled “{was}” as “{chosen}”"
    # The neighbours become a person's, or the machine would put the label back.
    around = [chosen.position - 1, chosen.position + 1]
    take.labels.filter(tier=chosen.tier_id, position__in=around).update(by_machine=False)
    chosen.delete()
    return f"Removed “{was}” at {chosen.start:.3f} s"


def add_phone(take: Utterance, start: float, end: float, text: str) -> str:
    check_within(take, start, end)
    if not text.strip():
        raise Refusal("A new phone needs a label.")
    tier = take.tiers.get_or_create(role=Role.PHONES, defaults={"name": "phones", "position": take.tiers.count()})[0]
    label = Label(tier=tier, utterance=take, role=tier.role, position=0, start=start, end=end, text=text.strip())
    _save(label)
    _check_fits(label)
    return f"Added “{label}” from {start:.3f} to {end:.3f} s"


def _label(take: Utterance, pk: int) -> Label:
    label = take.labels.select_related("tier").filter(pk=pk).first()
    if label is None:
        raise Stale("That label is no longer there.")
    return label


def _shift(item: Label | Span, was: float, time: float) -> bool:
    edges = [edge for edge in ("start", "end") if abs(getattr(item, edge) - was) < SAME_TIME / 2]
    for edge in edges:
        setattr(item, edge, time)
    return bool(edges)


def _save(label: Label) -> None:
    label.by_machine = False
    label.save()


def _check_fits(label: Label) -> None:
    if label.tier.kind == "point":
        return
    if label.end - label.start < SHORTEST:
        raise Refusal(f"That would leave “{label}” with no length.")
    others = Label.objects.filter(tier=label.tier_id).exclude(pk=label.pk)
    if other := others.filter(start__lt=label.end - SAME_TIME, end__gt=label.start + SAME_TIME).first():
        raise Refusal(f"That would make “{label}” overlap “{other}”.")
