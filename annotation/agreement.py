"""Agreement between raters, on their own ratings: a settlement does not raise it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from django.db.models import QuerySet

from annotation.core import kappa, rule
from annotation.models import Rating
from corpus.models import Speaker


@dataclass(frozen=True)
class Agreement:
    raters: str
    items: int
    same: int
    kappa: float | None

    @property
    def percent(self) -> float:
        return 100 * self.same / self.items


def among(speakers: QuerySet[Speaker], phones: bool) -> list[Agreement]:
    """Cohen's kappa for each pair of raters, after Fleiss' for all if there are more than two."""
    ratings = Rating.objects.filter(
        utterance__session__speaker__in=speakers, span__isnull=not phones, value__in=rule.VOTES
    )
    items = defaultdict(list)
    for item, rater, value in ratings.values_list("span" if phones else "utterance", "rater", "value"):
        items[item].append((rater, value))
    pairs: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    together: Counter[tuple[str, ...]] = Counter()
    for votes, count in Counter(tuple(sorted(votes)) for votes in items.values() if len(votes) > 1).items():
        together[tuple(value for _, value in votes)] += count
        for (one, first), (other, second) in combinations(votes, 2):
            pairs[one, other][first, second] += count
    rows = [
        Agreement(f"{one} and {other} (Cohen)", table.total(), _unanimous(table), kappa.cohen(table))
        for (one, other), table in sorted(pairs.items())
    ]
    if len(rows) > 1:
        rows.insert(0, Agreement("All raters (Fleiss)", together.total(), _unanimous(together), kappa.fleiss(together)))
    return rows


def _unanimous(items: Counter) -> int:
    return sum(count for values, count in items.items() if len(set(values)) == 1)
