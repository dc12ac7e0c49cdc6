"""Agreement between raters, on their own ratings: neither a settlement nor an accepted guess raises it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, groupby

from django.db.models import Q, QuerySet

from annotation.core import kappa, rule
from annotation.models import Rating, Verdict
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
    items = ([vote for vote in ratings if vote[1] in rule.VOTES] for ratings in _own_ratings(speakers, phones))
    pairs: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    together: Counter[tuple[str, ...]] = Counter()
    for votes, count in Counter(tuple(sorted(votes)) for votes in items if len(votes) > 1).items():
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


def _own_ratings(speakers: QuerySet[Speaker], phones: bool) -> Iterable[list[tuple[str, str]]]:
    """Each item's (rater, value) pairs. Where someone accepted a guess, its history is read again without that."""
    within, item = (
        Q(utterance__session__speaker__in=speakers, span__isnull=not phones),
        "span" if phones else "utterance",
    )
    items = defaultdict(list)
    for pk, rater, value in Rating.objects.filter(within).values_list(item, "rater", "value"):
        items[pk].append((rater, value))
    accepted = Verdict.objects.filter(within, source=rule.ACCEPTED).values(item)
    verdicts = Verdict.objects.filter(within, **{f"{item}__in": accepted}).order_by(f"{item}_id", "pk")
    rows = verdicts.values_list(item, "key", "rater", "kind", "value", "undoes", "source", named=True)
    for pk, history in groupby(rows, lambda row: row[0]):
        own = rule.ratings(row for row in history if row.source != rule.ACCEPTED)
        items[pk] = [(rater, row.value) for rater, row in own.items()]
    return items.values()


def _unanimous(items: Counter) -> int:
    return sum(count for values, count in items.items() if len(set(values)) == 1)
