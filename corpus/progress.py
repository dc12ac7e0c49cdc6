"""How long work tells of its progress. No Django."""

from collections.abc import Callable

Show = Callable[[float, str], None]  # is given the share that is done, and the present step


def quiet(share: float, message: str) -> None:
    """For work that nobody watches."""


def part(show: Show, start: float, end: float) -> Show:
    """Progress through one stage of a longer piece of work."""
    return lambda share, message: show(start + share * (end - start), message)
