"""Stretches of a take's time, as (start, end) in seconds."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Stretch = tuple[float, float]
SAME_TIME = 0.001  # tables and TextGrids round their times


class Timed(Protocol):
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


T = TypeVar("T", bound=Timed)


def merged(stretches: Iterable[Stretch]) -> list[Stretch]:
    """The same time, as sorted stretches that do not touch."""
    result: list[Stretch] = []
    for start, end in sorted(stretches):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(result[-1][1], end))
        elif start < end:
            result.append((start, end))
    return result


def likeness(item: Timed, start: float, end: float) -> float:
    """The time that two stretches share, over the time that they cover: 1 if they are the same."""
    shared = min(item.end, end) - max(item.start, start)
    return shared / (max(item.end, end) - min(item.start, start)) if shared > 0 else 0.0


def most_like(items: Iterable[T], start: float, end: float, above: float) -> T | None:
    best = max(items, key=lambda item: likeness(item, start, end), default=None)
    return best if best is not None and likeness(best, start, end) > above else None
