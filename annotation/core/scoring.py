"""Percent of targets correct, from counts of phones by what is known of each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

GOAL = 80  # percent: the usual point to step up
# How often a sound must fail, as a share of the worst sound's rate, to be taken for a target.
NAMED = 0.25  # if raters named it: an odd slip is no target
SUSPECTED = 0.75  # if not: every sound in a mispronounced take is under suspicion

# A "suspect" phone lies in a mispronounced take in which nobody said which phone was wrong.
Outcome = Literal["right", "wrong", "suspect"]


class Tally(NamedTuple):
    visit: int
    sound: str
    position: str
    outcome: Outcome
    phones: int


@dataclass(frozen=True)
class Score:
    right: int = 0
    total: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(self.right + other.right, self.total + other.total)

    @property
    def percent(self) -> int:
        """Rounded, but never up to the goal."""
        rounded = (200 * self.right + self.total) // (2 * self.total)
        return rounded if self.reached else min(rounded, GOAL - 1)

    @property
    def reached(self) -> bool:
        return 100 * self.right >= GOAL * self.total


def likely_targets(tallies: Iterable[Tally]) -> list[str]:
    """The sounds marked wrong, most often first, then those that mispronounced takes have most in common."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for tally in tallies:
        counts[tally.sound][tally.outcome] += tally.phones
    # Two more in the divisor keep a sound that was tried only once from coming first.
    failing = {sound: (n["wrong"] + n["suspect"]) / (n.total() + 2) for sound, n in counts.items()}
    worst = max(failing.values(), default=0)
    found = {sound for sound, n in counts.items() if n["wrong"] and failing[sound] >= worst * NAMED}
    # A sound that fails no more often than a named one may only have shared its takes.
    bar = max([worst * SUSPECTED, *(failing[sound] for sound in found)])
    found |= {sound for sound in counts if failing[sound] > bar}
    return sorted(found, key=lambda sound: (-counts[sound]["wrong"], -failing[sound], sound))


def scores(tallies: Iterable[Tally], sounds: Collection[str]) -> dict[str, dict[int, Score]]:
    """For these target sounds together: each visit's score by word position, and under "all"."""
    result: dict[str, dict[int, Score]] = defaultdict(lambda: defaultdict(Score))
    for tally in tallies:
        if tally.sound in sounds:
            for position in ("all", tally.position):
                result[position][tally.visit] += Score(tally.phones * (tally.outcome == "right"), tally.phones)
    return {position: dict(visits) for position, visits in result.items()}
