"""From text to a checked `Query`."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

from lark import Token, Tree

from corpus.formats.tables import column_key
from research.language import names, syntax, values
from research.language.errors import QueryError
from research.language.fields import FLAGS, OWN_LABEL, Kind, Unit
from research.language.tree import Condition, Contains, Either, Exists, Not, Path, Query, Ref, Test, every
from research.language.values import BadValue

MOST_TESTS = 200  # once repeats are written out
MOST_STEPS = 8  # from the hit to a label that the query names
MOST_LABELS = 24  # that the query names
DEEPEST = 8  # SQLite's parser has a small stack


def read_query(text: str, known: names.Keys) -> Query:
    return _Reader(text, known).read(syntax.parse(text))


def read_fields(text: str, unit: Unit, known: names.Keys) -> list[Ref]:
    """Fields named in a list, such as "phone, next.place, speaker.age"."""
    reader, refs = _Reader(text, known), []
    for name in re.finditer(r"[^\s,]+", text):
        with reader.at(Token("NAME", name[0], name.start(), end_pos=name.end())):
            refs.append(names.field(name[0], (), unit, known))
            reader.visit(refs[-1].path)
    return list(dict.fromkeys(refs))


def _stays_in_word(path: Path) -> Test:
    """The last step does not start at the word's edge."""
    inner = "medial", "initial" if path[-1] == "next" else "final"
    return Test(names.reach("position", path[:-1], Unit.PHONE), "=", inner)


class _Reader:
    def __init__(self, text: str, known: names.Keys) -> None:
        self.text, self.known = text, known
        self.tests = 0
        self.paths: set[Path] = set()

    @contextmanager
    def at(self, place: Token | Tree) -> Iterator[None]:
        """Places a `BadValue` in the text."""
        try:
            yield
        except BadValue as bad:
            span: Any = place.meta if isinstance(place, Tree) else place
            raise QueryError(self.text, span.start_pos, span.end_pos, *bad.args) from None

    def visit(self, path: Path) -> None:
        self.tests += 1
        self.paths.update(path[: length + 1] for length in range(len(path)))
        if self.tests > MOST_TESTS:
            raise BadValue(f"the query passes {MOST_TESTS} conditions: list values, as in word in (key, tea)")
        if len(path) > MOST_STEPS or len(self.paths) > MOST_LABELS:
            raise BadValue(f"a query may look {MOST_STEPS} labels to each side, and at {MOST_LABELS} in all")

    def read(self, tree: Tree) -> Query:
        if tree.data == "bare":
            return Query(Unit.PHONE, self.condition(tree.children[0], (), Unit.PHONE, 0))
        named, *items, where = tree.children
        unit, tier = self.unit(named)
        parts = [self.sequence(one, unit, 0) for one in items]
        if where is not None:
            parts.append(self.condition(where, (), unit, 0))
        return Query(unit, every(*parts), tier)

    def unit(self, node: Any) -> tuple[Unit, str]:
        if node is None:
            return Unit.PHONE, ""
        keyword, *name = node.children
        if not name:
            return Unit(keyword.lower().removesuffix("s")), ""
        with self.at(name[0]):
            try:
                return Unit.LABEL, names.field(f"tier.{column_key(name[0])}", (), Unit.LABEL, self.known).key
            except BadValue as bad:
                raise BadValue(bad.args[0], bad.args[1] and bad.args[1].removeprefix("tier.")) from None

    def sequence(self, node: Any, unit: Unit, depth: int, in_word: bool = False) -> Condition:
        """The hit is the marked item, or else the first. Each way to count the repeats is one alternative."""
        items = node.children
        marks = [index for index, item in enumerate(items) if item.children[0]]
        hit = marks[0] if marks else 0
        with self.at(items[marks[-1]].children[0] if len(marks) > 1 else items[hit].children[2] or node):
            if len(marks) > 1:
                raise BadValue("only one item can be marked as the hit")
            if items[hit].children[2]:
                raise BadValue("the hit is one label and cannot repeat: mark another item with @")
            if unit == Unit.TAKE and len(items) > 1:
                raise BadValue("takes have no neighbours: write takes [contains [k] [i]]")
        sides = (("previous", items[:hit][::-1]), ("next", items[hit + 1 :]))
        own = self.condition(items[hit].children[1], (), unit, depth)
        return every(own, *(self.side(step, side, unit, depth, in_word) for step, side in sides))

    def side(self, step: str, items: list[Tree], unit: Unit, depth: int, in_word: bool) -> Condition:
        repeats = [self.repeats(item.children[2]) for item in items]
        ways = math.prod(map(len, repeats))
        alternatives = []
        for counts in product(*repeats):
            parts: list[Condition] = []
            for item in (item for item, count in zip(items, counts, strict=True) for _ in range(count)):
                path = (step,) * (len(parts) + 1)
                with self.at(item):
                    self.visit(path)
                reached = every(Exists(path), _stays_in_word(path)) if in_word else Exists(path)
                parts.append(every(reached, self.condition(item.children[1], path, unit, depth + (ways > 1))))
            alternatives.append(every(*parts))
        return alternatives[0] if ways == 1 else Either(tuple(alternatives))

    def repeats(self, token: Any) -> range:
        if token is None:
            return range(1, 2)
        limits = [int(digits) for digits in re.findall(r"\d+", token)] or [0, 1]
        with self.at(token):
            if limits[0] > limits[-1]:
                raise BadValue("the smaller count comes first", f"{{{limits[1]},{limits[0]}}}")
        return range(limits[0], limits[-1] + 1)

    def condition(self, node: Any, path: Path, unit: Unit, depth: int) -> Condition:
        if isinstance(node, Token):
            return self.comparison(names.reach(OWN_LABEL[unit], path, unit), "=", [node])
        with self.at(node):
            if depth > DEEPEST:
                raise BadValue(f"conditions may be nested {DEEPEST} deep")
        first, *rest = node.children
        match node.data:
            case "bracket" | "label":
                return every() if first is None else self.condition(first, path, unit, depth)
            case "no":
                return Not(self.condition(first, path, unit, depth + 1))
            case "every" | "either":
                parts = [self.condition(child, path, unit, depth + 1) for child in node.children]
                return every(*parts) if node.data == "every" else Either(tuple(parts))
        with self.at(first):
            if node.data == "flag":
                return self.flag(first, path, unit)
            if node.data == "contains":
                return self.contains(first, rest, path, unit, depth + 2)
            return self.comparison(names.field(first, path, unit, self.known), rest[0], rest[1:])

    def flag(self, name: Token, path: Path, unit: Unit) -> Condition:
        """A lone word is a feature or verdict, a phone, or a field that must not be empty."""
        there, owner, word = names.walk(name, path, unit)
        value = name.update("VALUE", word)
        if (choice := word.lower().replace("_", "-")) in FLAGS:
            return self.comparison(names.reach(FLAGS[choice], there, owner), "=", [value])
        if owner == Unit.PHONE and names.is_ipa(word):
            return self.comparison(names.reach("phone", there, owner), "=", [value])
        ref = names.field(name, path, unit, self.known)
        if ref.field.kind == Kind.SECONDS:
            raise BadValue(f"{name} needs a comparison", f"{name}>60ms")
        self.visit(ref.path)
        return Test(ref, "any")

    def contains(self, name: Token, rest: list, path: Path, unit: Unit, depth: int) -> Condition:
        path, unit, word = names.walk(name, path, unit)
        inner, tier = self.unit(rest[0])
        if word.lower() != "contains":
            raise BadValue(f"a {unit} has no {word.partition('.')[0]}")
        if unit in (Unit.PHONE, Unit.LABEL):
            raise BadValue(f"a {unit} contains nothing", "word.contains" if unit == Unit.PHONE else "take.contains")
        if inner == Unit.TAKE or (unit == Unit.WORD and inner != Unit.PHONE):
            raise BadValue("a word contains phones, and a take contains phones, words or a tier's labels")
        self.visit(path)
        return Contains(path, unit, Query(inner, self.sequence(rest[1], inner, depth, unit == Unit.WORD), tier))

    def comparison(self, ref: Ref, sign: str, tokens: list[Token]) -> Condition:
        """`!=` is exactly the opposite of `=`, so it also holds where the field is missing."""
        negated = sign.startswith("!")
        sign = "=" if sign.lower() in ("==", "in") else sign.removeprefix("!")
        found: dict[tuple[Ref, str], list[str | float]] = {}
        patterns = []
        with self.at(tokens[0]):
            self.visit(ref.path)
        for token in tokens:
            typed = str(token) if token.type == "VALUE" else token[1:-1]
            with self.at(token):
                if sign == "~" or (sign == "=" and token.type == "PATTERN"):
                    self.visit(ref.path)
                    patterns.append(Test(ref, "~", values.read(ref, "~", typed)))
                elif not typed.strip():
                    raise BadValue(f"the value is empty: write !{ref.name} to find where there is none")
                else:
                    found.setdefault((ref, sign), []).extend(values.read(ref, sign, typed))
                    if ref.field.name == "phone" and not names.is_ipa(typed):  # perhaps SAMPA or ARPAbet
                        found.setdefault((names.reach("text", ref.path, ref.unit), sign), []).append(typed)
                    if ref.field.kind == Kind.SECONDS and token is not tokens[0]:
                        self.visit(ref.path)
        parts = [*patterns, *(Test(ref, sign, tuple(listed)) for (ref, sign), listed in found.items())]
        condition = parts[0] if len(parts) == 1 else Either(tuple(parts))
        return Not(condition) if negated else condition
