"""What a comparison means: reading its values, and trying it on one stored value.

Text is always compared here and never by the database, so SQLite and PostgreSQL cannot differ on letter case or on a
regular expression. RE2 matches in time linear in the text, whatever the expression.
"""

import operator
import re
import unicodedata
from collections.abc import Callable
from datetime import date
from typing import Any

import re2

from corpus import phones
from corpus.formats.tables import parse_number
from research.language.errors import nearest
from research.language.fields import BROAD, FLAGS, UNREVIEWED, Kind, Unit
from research.language.tree import Ref, Test

ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
LONGEST_PATTERN = 200
UNLIKELY_SECONDS = 10  # nobody means a phone this long
_YEARS_AND_MONTHS = re.compile(r"([0-9]{1,2}); ?(0?[0-9]|1[01])(?:[.;][0-9]{1,2})?")  # and perhaps days


class BadValue(Exception):
    """The cause, and perhaps what the value should be."""


def read(ref: Ref, sign: str, typed: str) -> tuple[str | float, ...]:
    """What one typed value stands for."""
    kind, typed = ref.field.kind, unicodedata.normalize("NFC", typed)
    if kind == Kind.SECONDS and sign != "~":
        return (_seconds(ref, typed),)
    if sign == "~":
        if kind == Kind.SECONDS:
            raise BadValue(f"{ref.name} is a number: compare it with <, > or =")
        pattern(typed, kind)
        return (typed,)
    if kind == Kind.DATE and not _is_date(typed):
        raise BadValue("a date is written year first, as in 2024-03-31")
    if sign in ORDERINGS:
        if kind not in (Kind.FACT, Kind.DATE):
            raise BadValue(f"{ref.name} is not a number: compare it with = or ~")
        if _ordered(typed) is None:
            raise BadValue(f"{sign} needs a number, or a date such as 2024-03-31")
        return (typed,)
    return _choices(ref, typed) if kind == Kind.CHOICE else (typed.strip(),)


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def _seconds(ref: Ref, typed: str) -> float:
    digits = re.sub(r"\s*m?s$", "", typed.lower())
    if (number := parse_number(digits)) is None:
        raise BadValue(f"{ref.name} needs a time, such as 60ms or 0.06s")
    short = ref.field.name == "duration" and ref.unit in (Unit.PHONE, Unit.WORD)
    if short and digits == typed and number >= UNLIKELY_SECONDS:
        raise BadValue("a number with no unit is in seconds", f"{typed}ms")
    return number / 1000 if typed.lower().endswith("ms") else number


def _choices(ref: Ref, typed: str) -> tuple[str, ...]:
    field, word = ref.field, re.sub(r"[\s_]+", "-", typed.strip().lower())
    broad = BROAD.get(field.name, {})
    if word in broad or word in field.choices:
        return broad.get(word, (word,))
    if word in FLAGS:
        raise BadValue(f"{word} is not a value of {field.name}: write {FLAGS[word]}={word}")
    if fix := nearest(word, [*field.choices, *broad]):
        raise BadValue(f"{field.name} is never {typed}", fix)
    raise BadValue(f"{field.name} is one of {', '.join(field.choices)}")


def pattern(expression: str, kind: Kind) -> Any:
    if len(expression) > LONGEST_PATTERN:
        raise BadValue(f"a regular expression may have {LONGEST_PATTERN} characters")
    options = re2.Options()
    options.case_sensitive, options.log_errors = kind in (Kind.PHONE, Kind.EXACT), False
    options.dot_nl, options.never_capture, options.max_mem = True, True, 1 << 20
    try:
        return re2.compile(expression, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        fix = f'".{expression}"' if expression.startswith("*") else None
        raise BadValue(f"the regular expression is wrong ({cause})", fix) from None


def matcher(test: Test) -> Callable[[str], bool]:
    """Whether a stored value passes a test on anything but seconds. A missing value is ""."""
    kind, typed = test.ref.field.kind, [str(value) for value in test.values]
    if test.operator == "any":
        return lambda value: value not in ("", UNREVIEWED) if kind == Kind.CHOICE else bool(value)
    if test.operator == "~":
        whole = pattern(typed[0], kind).fullmatch
        if kind == Kind.PHONE:
            return lambda value: bool(value and (whole(value) or whole(_on_a_keyboard(value))))
        return lambda value: bool(value and whole(_tidy(value).encode()))
    if compare := ORDERINGS.get(test.operator):
        limit = _ordered(typed[0])
        return lambda value: is_comparable(value, typed[0]) and compare(_ordered(value), limit)
    key = _KEYS.get(kind, _folded)
    wanted = set(map(key, typed))
    return lambda value: key(value) in wanted


def _ordered(text: str) -> date | float | None:
    """A fact as a date or a number. Clinicians write an age of six and a half as 6;6."""
    if age := _YEARS_AND_MONTHS.fullmatch(text):
        return int(age[1]) + int(age[2]) / 12
    return date.fromisoformat(text) if _is_date(text) else parse_number(text)


def is_comparable(value: str, limit: str) -> bool:
    return type(_ordered(value)) is type(_ordered(limit))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def _folded(text: str) -> str:
    return _tidy(text).lower()


def _on_a_keyboard(symbol: str) -> str:
    return symbol.replace("ɡ", "g").replace("ː", ":")


_KEYS: dict[Kind, Callable[[str], object]] = {
    Kind.PHONE: lambda text: phones.to_ipa(text) or text,
    Kind.EXACT: _tidy,
    Kind.FACT: lambda text: _folded(text) if (value := _ordered(text)) is None else value,
}
