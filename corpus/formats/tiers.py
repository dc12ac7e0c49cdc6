"""What label formats share: checking the tiers that were read, and fitting tiers to programs that allow no overlap,
no interval without length and no repeated name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from corpus.errors import Refusal
from corpus.formats.records import Item, Take, Tier

LONGEST_SECONDS = 1e6


def checked_labels(path: Path, tiers: list[Tier], repairs: list[str]) -> Take:
    """Refuses impossible times, and reports intervals that Praat would lose."""
    lowest, highest = -LONGEST_SECONDS, LONGEST_SECONDS
    for tier in tiers:
        for item in [item for item in tier.items if not lowest < item.start < item.end < highest]:
            if not lowest < item.start == item.end < highest:
                raise Refusal(
                    f'{path.name} has a label with impossible times, in tier "{tier.name}" at {item.start:g} s.'
                )
            if tier.kind == "interval" and not any("no length" in repair for repair in repairs):
                where = f'in tier "{tier.name}" at {item.start:g} s'
                repairs.append(f"{path.name} has an interval of no length, first {where}; every label was kept.")
    return Take(path.stem, tiers=tuple(tiers), warnings=tuple(repairs))


def without_overlaps(tier: Tier, least: float) -> list[Tier]:
    """The tier, and more tiers for labels that overlap. No label is lost.

    An interval of no length is given `least`, and an overlap of a few times that is taken off the later interval.
    """
    lanes: list[list[Item]] = [[]]
    for item in sorted(tier.items, key=lambda item: (item.start, item.end)):
        slack = 3 * least if tier.kind == "interval" else -least / 2
        lane = next((lane for lane in lanes if not lane or lane[-1].end - item.start <= slack), None)
        if lane is None:
            lanes.append(lane := [])
        if tier.kind == "interval":
            start = max(item.start, lane[-1].end) if lane else item.start
            item = Item(start, item.end if item.end > start else start + least, item.text)
        lane.append(item)
    return [
        Tier(f"{tier.name} {number}" if number > 1 else tier.name, tier.kind, tuple(lane))
        for number, lane in enumerate(lanes, 1)
    ]


def without_gaps(tier: Tier, start: float, end: float) -> Tier:
    """An interval tier with blank intervals wherever nothing is labelled between `start` and `end`."""
    if tier.kind == "point":
        return tier
    items = []
    for item in tier.items:
        if item.start > start:
            items.append(Item(start, item.start, ""))
        items.append(item)
        start = item.end
    return replace(tier, items=(*items, Item(start, end, "")) if end > start else tuple(items))


def distinctly_named(tiers: Sequence[Tier]) -> list[Tier]:
    named: dict[str, Tier] = {}
    for tier in tiers:
        name, count = tier.name or "tier", 1
        while name in named:
            count += 1
            name = f"{tier.name or 'tier'} {count}"
        named[name] = replace(tier, name=name)
    return list(named.values())
