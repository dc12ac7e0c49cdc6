"""Why a query that is well formed may have found nothing."""

import re

from corpus import labels
from corpus.models.labels import Role
from research.language import tree, values
from research.language.errors import nearest
from research.language.fields import OF_SESSIONS, Kind, Unit
from research.search import sources
from research.search.hits import Search
from research.search.limits import limited

MOST_TESTS = 12
_LIKE_A_PATTERN = re.compile(r"\.[*+]|[*|\[(]")


def hints(search: Search) -> list[str]:
    """They speak only of what the user may see."""
    if not search.scope.visits:
        return ["There are no speakers whom you may query. Researchers get those who have consented."]
    with limited():
        if search.query.unit != Unit.TAKE and not search.scope.labels.exists():
            return ["The takes have no labels yet: import TextGrids or align them, or ask for takes [...]."]
        tests = list(tree.tests(search.query.condition))[:MOST_TESTS]
        return list(dict.fromkeys(hint for test in tests if (hint := _hint(search, test))))


def _hint(search: Search, test: tree.Test) -> str | None:
    ref, name = test.ref, test.ref.field.name
    if name == "verdict" and ref.unit != Unit.TAKE:
        return "verdict is the verdict on the phone itself. For one given to the whole take, write take.verdict."
    typed = next((value for value in test.values if _LIKE_A_PATTERN.search(str(value))), None)
    if typed and test.operator == "=" and ref.field.kind in (Kind.TEXT, Kind.EXACT, Kind.PHONE):
        return f'= compares plain text. For a regular expression, write {ref.name} ~ "{typed}".'
    if test.operator == "~":
        return 'A regular expression must match the whole value: "k.*" finds what begins with k.'
    own = search.scope.labels
    if name in OF_SESSIONS:
        present = set(map(sources.source(ref, search.scope).shown, search.scope.visits))
    elif name == "word":
        present = set(own.filter(role=Role.WORDS).values_list("spelling", flat=True).distinct())
    elif name == "phone":
        present = set(own.filter(role=Role.PHONES).values_list("phone", flat=True).distinct())
    else:
        return None
    known = sorted(filter(None, present))
    if any(map(values.matcher(test), known)):
        return None
    if test.operator == "=" and (close := nearest(labels.spelled(str(test.values[0])), known)):
        return f'{ref.name} is never "{test.values[0]}". Did you mean "{close}"?'
    return f"No {ref.name} passes the test. Its values are: {', '.join(known[:40]) or 'none'}{' …' * (len(known) > 40)}"
