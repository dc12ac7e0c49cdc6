"""What a dotted name such as `next.place`, `word.duration` or `speaker.age` refers to."""

from collections.abc import Collection
from typing import Protocol

from corpus import phones
from corpus.formats.tables import column_key
from research.language.errors import nearest
from research.language.fields import FIELDS, FLAGS, OF_SESSIONS, OTHER_NAMES, OWN_LABEL, STEPS, Unit
from research.language.tree import Path, Ref
from research.language.values import BadValue


class Keys(Protocol):
    """The facts, tiers and raters that the asker may know of, each as a `column_key`."""

    def has(self, field: str, key: str) -> bool: ...
    def keys(self, field: str) -> Collection[str]: ...


def walk(name: str, path: Path, unit: Unit) -> tuple[Path, Unit, str]:
    """Follows the steps that the name begins with, and returns the rest of it."""
    head, _, rest = name.partition(".")
    step = OTHER_NAMES.get(head.lower(), head.lower())
    if rest and step == unit:
        return walk(rest, path, unit)
    if (unit, step) in STEPS and (rest or step in ("previous", "next")):
        target = STEPS[unit, step]
        return walk(rest or "label", ("take",) if step == "take" else (*path, step), target)
    return path, unit, name


def field(name: str, path: Path, unit: Unit, known: Keys) -> Ref:
    path, unit, rest = walk(name, path, unit)
    own = OWN_LABEL[unit] if rest.lower() == "label" else OTHER_NAMES.get(rest.lower(), rest.lower())
    head, dot, key = own.partition(".")
    if own in FIELDS and not own.endswith("."):
        return reach(own, path, unit)
    if dot and head + dot in FIELDS:
        if known.has(head + dot, column_key(key)):
            return reach(head + dot, path, unit, column_key(key))
        keys = sorted(known.keys(head + dot))
        what = {"tier": "tier", "rating": "rater"}.get(head, f"{head} fact")
        fix = nearest(column_key(key), keys)
        listed = "" if fix or not keys else f" (there are: {', '.join(keys[:12])})"
        raise BadValue(f"there is no {what} called {key}{listed}", fix and name.removesuffix(rest) + head + dot + fix)
    raise _unknown(name, rest, unit, known)


def reach(name: str, path: Path, unit: Unit, key: str = "") -> Ref:
    """A field of the unit, or else of the take or session that it lies in."""
    found = FIELDS[name]
    if name in OF_SESSIONS:
        return Ref((), unit, found, key)
    if unit in found.units:
        return Ref(path, unit, found, key)
    if found.units == (Unit.TAKE,):
        return Ref(("take",), Unit.TAKE, found, key)
    advice = ": ask for the phones in it, as in contains [velar]" if unit != Unit.LABEL else ""
    raise BadValue(f"a {unit} has no {name.rstrip('.')}{advice if found.units == (Unit.PHONE,) else ''}")


def is_ipa(text: str) -> bool:
    return phones.features(phones.to_ipa(text)) is not None


def _unknown(name: str, rest: str, unit: Unit, known: Keys) -> BadValue:
    head, dot, tail = rest.lower().partition(".")
    before = name.removesuffix(rest)
    if head in ("previous", "next", "prev", "word") and (unit, head) not in STEPS:
        return BadValue(f"a {unit} has no {head}")
    keyed = {key: kind + key for kind in ("tier.", "session.", "speaker.") for key in known.keys(kind)}
    plain = {word: word for word in (*(n.rstrip(".") for n in FIELDS), *FLAGS, "previous", "next", "contains")}
    options = plain if dot else keyed | plain
    if (close := nearest(head, options)) and (fix := before + options[close] + dot + tail) != name.lower():
        return BadValue(f"{name} is not known", fix)
    if head in FLAGS or head == "contains":
        return BadValue(f"{name} is not a field, and takes no comparison")
    return BadValue(f'{name} is not a field, a feature or a phone: put a label in quotes, as in word="{rest}"')
