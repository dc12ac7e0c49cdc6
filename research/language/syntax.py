"""From text to a parse tree, or to a message that says what was expected where."""

import re
import unicodedata
from functools import cache

from lark import Lark, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from research.language.errors import QueryError

LONGEST = 4000
_UNIT_IN_SINGULAR = re.compile(r"\s*(phone|word|take)(?=\s*[\[\"'/@]|\s+where\b|\s*$)", re.IGNORECASE)
_SWAPPED = {"=>": ">=", "=<": "<=", "<>": "!=", "=~": "~", "=!": "!=", "~=": "~"}


@cache
def _parser() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", start=["query", "bare"], propagate_positions=True)


def parse(text: str) -> Tree:
    """A condition with no brackets around it is taken to be one on phones."""
    if len(text) > LONGEST:
        raise QueryError(text[: LONGEST + 1], LONGEST, LONGEST + 1, f"the query passes {LONGEST:,} characters")
    for index, character in enumerate(text):
        if unicodedata.category(character) in ("Cc", "Cs") and not character.isspace():
            raise QueryError(text[:index] + "?", index, index + 1, "there is a character that cannot be typed")
    if not text.strip():
        raise QueryError(text, 0, len(text), "the query is empty: try [velar stop], or [] for every phone")
    if singular := _UNIT_IN_SINGULAR.match(text):
        raise QueryError(text, *singular.span(1), "what to find is named in the plural", singular[1].lower() + "s")
    errors = []
    for start in ("query", "bare"):
        try:
            return _parser().parse(text, start=start)
        except UnexpectedInput as error:
            errors.append(error)
    raise _explain(text, max(errors, key=lambda error: _span(text, error)))


def _span(text: str, error: UnexpectedInput) -> tuple[int, int]:
    if isinstance(error, UnexpectedCharacters):
        start = error.pos_in_stream or 0
        return start, start + 1
    if isinstance(error, UnexpectedToken) and error.token.type != "$END":
        start = error.token.start_pos or 0
        return start, start + len(error.token)
    return len(text), len(text)


def _explain(text: str, error: UnexpectedInput) -> QueryError:
    start, end = _span(text, error)
    found = text[start:end]
    expected = getattr(error, "accepts", None) or getattr(error, "allowed", None) or set()
    if swapped := _SWAPPED.get(text[max(start - 1, 0) : start + 1]):
        return QueryError(text, start - 1, start + 1, "there is no such comparison", swapped)
    if found and found in "\"'“„‘/":
        return QueryError(text, start, len(text), f"this {found} is never closed")
    if "VALUE" in expected:
        listed = ": for several, write phone in (k, g)" if found == "(" else ', such as velar, 60ms or "a word"'
        return QueryError(text, start, end, f"a value is missing{listed}")
    if text[:start].rstrip().lower().endswith("contains"):
        return QueryError(text, start, end, "contains is followed by brackets, as in contains [k]")
    for token, closer in (("RPAR", ")"), ("RSQB", "]")):
        if token in expected and found in ("", "[", "]", ")"):
            return QueryError(text, start, end, "a bracket is still open", closer + found)
    if found == ",":
        return QueryError(text, start, end, "a comma has no place: join conditions with &, and write 0.5 for a half")
    if found in ("*", "+", "{"):
        return QueryError(text, start, end, "a repeat needs both its limits, as in []{0,3}")
    if found in ("]", ")") and "NAME" not in expected:
        return QueryError(text, start, end, f"this {found} closes nothing")
    if "_WHERE" in expected and "NAME" not in expected:
        if found in ("|", "or"):
            return QueryError(text, start, end, "alternatives go inside one pair of brackets, as in [k | t]")
        return QueryError(text, start, end, "a condition outside the brackets follows “where”", f"where {found}")
    return QueryError(text, start, end, f"a condition is expected, not {found}" if found else "a condition is missing")
