"""Mistakes in a query."""

from collections.abc import Iterable
from difflib import get_close_matches

from corpus.errors import Refusal


class QueryError(Refusal):
    """A mistake at `text[start:end]`. `fix` is what should stand there, if we can tell."""

    def __init__(self, text: str, start: int, end: int, cause: str, fix: str | None = None) -> None:
        self.text, self.start, self.end, self.fix = text, start, end, fix
        self.cause = f"{cause}: did you mean {fix}?" if fix else f"{cause}."
        super().__init__(f"At character {start + 1}, {self.cause}")

    @property
    def parts(self) -> tuple[str, str, str]:
        """The query before the mistake, at it and after it."""
        return self.text[: self.start], self.text[self.start : self.end], self.text[self.end :]

    @property
    def fixed(self) -> str | None:
        return self.fix and self.text[: self.start] + self.fix + self.text[self.end :]

    def underlined(self) -> str:
        """The message, and the query with the place marked, for a terminal."""
        before, wrong, after = (part.replace("\n", " ") for part in self.parts)
        before = before[-60:]
        return f"{self}\n  {before}{wrong}{after[:40]}\n  {' ' * len(before)}{'^' * max(len(wrong), 1)}"


def nearest(typed: str, known: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(typed, list(known), n=1, cutoff=0.65)), None)
