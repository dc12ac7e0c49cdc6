"""How far raters agree beyond chance. Kappa is None where chance alone would give full agreement."""

from collections import Counter
from collections.abc import Mapping


def cohen(pairs: Mapping[tuple[str, str], int]) -> float | None:
    """Cohen's kappa, from how many items got each pair of verdicts from two raters."""
    first: Counter[str] = Counter()
    second: Counter[str] = Counter()
    for (one, other), count in pairs.items():
        first[one] += count
        second[other] += count
    if not (items := first.total()):
        return None
    chance = sum(first[value] * second[value] for value in first) / items**2
    return _kappa(sum(count for (one, other), count in pairs.items() if one == other) / items, chance)


def fleiss(items: Mapping[tuple[str, ...], int]) -> float | None:
    """Fleiss' kappa, from how many items got each set of verdicts. Items may differ in their number of raters."""
    shares: dict[str, float] = {}
    agreeing, total = 0.0, 0
    for verdicts, count in items.items():
        if (raters := len(verdicts)) < 2:
            continue
        total += count
        for value, votes in Counter(verdicts).items():
            agreeing += count * votes * (votes - 1) / (raters * (raters - 1))
            shares[value] = shares.get(value, 0) + count * votes / raters
    return _kappa(agreeing / total, sum((share / total) ** 2 for share in shares.values())) if total else None


def _kappa(observed: float, chance: float) -> float | None:
    return (observed - chance) / (1 - chance) if chance < 1 - 1e-12 else None
