"""From a query's tree to a QuerySet.

A test on text becomes a list of the stored values that pass it, so the database compares nothing but equal values.
"""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.lookups import GreaterThan, LessThan

from corpus import labels, phones
from corpus.models import Label, Utterance
from corpus.models.labels import Role
from research.language import tree, values
from research.language.fields import Kind, Unit
from research.search import sources
from research.search.scope import Scope
from research.search.sql import NotTrue, OneOf

MICROSECOND = 1e-6  # times this close are equal: 0.16 - 0.10 is not above 0.06


@dataclass(frozen=True)
class Among:
    """A column holds one of these values. Lists on one column are merged before they reach the database."""

    column: str
    values: frozenset

    def q(self) -> Q:
        return Q(OneOf(self.column, self.values, seek=self.column in ("session", "phone")))


def _q(part: Among | Q) -> Q:
    return part.q() if isinstance(part, Among) else part


def _merged(parts: Iterable[Among | Q], merge: Callable[[frozenset, frozenset], frozenset]) -> list[Among | Q]:
    lists: dict[str, frozenset] = {}
    others = []
    for part in parts:
        if isinstance(part, Among):
            lists[part.column] = merge(lists.get(part.column, part.values), part.values)
        else:
            others.append(part)
    return [*(Among(column, found) for column, found in lists.items()), *others]


class Compiler:
    def __init__(self, scope: Scope, check_time: Callable[[], None]) -> None:
        self.scope, self.check_time = scope, check_time
        self._stored: dict[tuple, list] = {}

    def matching(self, query: tree.Query) -> tuple[QuerySet, frozenset[int]]:
        """The query's hits are the rows of this QuerySet that lie in these sessions. The caller must see to that."""
        parts = tree.parts(query.condition)
        # Every take may have a prompt of its own, so only the prompts that are left in the end are tried.
        last = [part for part in parts if isinstance(part, tree.Test) and _is_own_prompt(part)]
        rows, sessions = self._units(query), frozenset(self.scope.visits)
        timed = [part for part in parts if isinstance(part, tree.Test) and _is_time_nearby(part)]
        for path in dict.fromkeys(test.ref.path for test in timed):
            rows = rows.filter(self._nearby(path[0], [test for test in timed if test.ref.path == path]))
        for part in self._all([part for part in parts if not (part in last + timed or _implied(part, timed))]):
            if isinstance(part, Among) and part.column == "session":
                sessions &= part.values
            else:
                rows = rows.filter(_q(part))
        for test in last:
            left = rows.filter(OneOf("session", sessions)).values_list("prompt", flat=True).distinct()
            rows = rows.filter(OneOf("prompt", self._tried(test, left, str)))
        return rows, sessions

    def _units(self, query: tree.Query) -> QuerySet:
        if query.unit == Unit.TAKE:
            return Utterance.objects.all()
        if query.unit == Unit.PHONE:
            return Label.objects.filter(role=Role.PHONES, phone__isnull=False)
        if query.unit == Unit.WORD:
            return Label.objects.filter(Q(NotTrue(Q(spelling=""))), role=Role.WORDS)
        tiers = sources.tiers_called(query.tier, self.scope)
        return Label.objects.filter(
            tier__in=tiers, role__in=set(tiers.values_list("role", flat=True).order_by().distinct())
        )

    def _nearby(self, step: str, tests: list[tree.Test]) -> Exists:
        """Tests on the times of a neighbour or the word, put so that the hit is read from the index alone."""
        rows = Label.objects.filter(*(_times(replace(test, ref=replace(test.ref, path=()))) for test in tests))
        if step == "word":
            return Exists(rows.filter(OneOf("session", self.scope.visits), role=Role.WORDS, pk=OuterRef("word")))
        back = {"previous" if step == "next" else "next": OuterRef("pk")}
        return Exists(rows.filter(utterance=OuterRef("utterance"), role=OuterRef("role"), **back))

    def _all(self, parts: Sequence[tree.Condition]) -> list[Among | Q]:
        compiled = [self._compile(part) for part in parts if not _implied(part, parts)]
        return _merged(compiled, frozenset.intersection)

    def _compile(self, condition: tree.Condition) -> Among | Q:
        match condition:
            case tree.Every():
                parts = self._all(condition.parts)
                return parts[0] if len(parts) == 1 else Q(*map(_q, parts or [Q(pk__isnull=False)]))
            case tree.Either(alternatives):
                parts = _merged(map(self._compile, alternatives), frozenset.union)
                return parts[0] if len(parts) == 1 else Q(*map(_q, parts), _connector=Q.OR)
            case tree.Not(part):
                inner = self._compile(part)
                if isinstance(inner, Among) and inner.column == "session":
                    return Among("session", frozenset(self.scope.visits) - inner.values)
                return Q(NotTrue(_q(inner)))
            case tree.Exists(path):
                return _exists(path)
            case tree.Contains(path, unit, query):
                rows, sessions = self.matching(query)
                held = rows.filter(OneOf("session", sessions)).values("word" if unit == Unit.WORD else "utterance")
                return Q((f"{sources.identity(path)}__in", held))
        return _times(condition) if condition.ref.field.kind == Kind.SECONDS else self._test(condition)

    def _test(self, test: tree.Test) -> Among | Q:
        ref, source = test.ref, sources.source(test.ref, self.scope)
        passing = self._passing(test, source)
        if source.rows is None:
            if ref.field.name == "text" and ref.unit == Unit.PHONE and not ref.path:  # lets the index do the work
                symbols = {phones.to_ipa(text, alphabet)[:32] for text in passing for alphabet in phones.ALPHABETS}
                return Q(OneOf("phone", symbols), OneOf("text", passing))
            return Among(source.column, passing)
        rows = source.rows.filter(OneOf(source.column, passing - {""}))
        if not source.link:
            return Q(Exists(rows))
        within = f"{sources.identity(ref.path)}__in"
        found = Q((within, rows.values(source.link)))
        if "" not in passing:
            return found
        judged = source.rows.exclude(**{source.column: ""}).values(source.link)
        return found | (Q(NotTrue(Q((within, judged)))) & _exists(ref.path))

    def _passing(self, test: tree.Test, source: sources.Source) -> frozenset:
        """The stored values that pass. Labels are too many to try one by one when the query spells them out."""
        ref, typed = test.ref, [str(value) for value in test.values]
        if test.operator == "=" and ref.field.name == "word":
            return frozenset(map(labels.spelled, typed))
        if test.operator == "=" and ref.field.kind == Kind.EXACT:
            return frozenset(form for text in typed for form in (text, unicodedata.normalize("NFD", text)))
        key = (ref.field.name, ref.unit, ref.key)
        if key not in self._stored:
            self._stored[key] = list(source.stored())
        return self._tried(test, self._stored[key], source.shown)

    def _tried(self, test: tree.Test, stored: Iterable[Any], shown: Callable[[Any], str]) -> frozenset:
        passes, passing = values.matcher(test), []
        for value in stored:
            self.check_time()
            if passes(shown(value)):
                passing.append(value)
        return frozenset(passing)


def _is_own_prompt(test: tree.Test) -> bool:
    return test.ref.field.name == "prompt" and not test.ref.path


def _is_time_nearby(test: tree.Test) -> bool:
    """SQLite is quicker with the plain join."""
    nearby = test.ref.path in (("previous",), ("next",), ("word",))
    return nearby and test.ref.field.kind == Kind.SECONDS and connection.vendor == "postgresql"


def _exists(path: tree.Path) -> Q:
    return Q((f"{sources.identity(path)}__isnull", False))


def _implied(part: tree.Condition, others: Sequence[tree.Condition]) -> bool:
    """A neighbour that passes a test is there, which need not be looked up again."""
    return isinstance(part, tree.Exists) and any(
        isinstance(other, tree.Test) and other.ref.path[: len(part.path)] == part.path for other in others
    )


def _times(test: tree.Test) -> Q:
    time: Any = sources.seconds(test.ref)
    alternatives = []
    for value in map(float, test.values):
        above = GreaterThan(time, value + (MICROSECOND if test.operator == ">" else -MICROSECOND) / 2)
        below = LessThan(time, value + (-MICROSECOND if test.operator == "<" else MICROSECOND) / 2)
        alternatives.append({"<": Q(below), ">": Q(above), "=": Q(above, below)}[test.operator[0]])
    return Q(*alternatives, _connector=Q.OR)
