"""Every route of the product. The test of privacy uses this too."""

from collections.abc import Iterator
from typing import Any

from django.urls import URLPattern, get_resolver


def routes(patterns: list[Any] | None = None, before: str = "") -> Iterator[tuple[str | None, str]]:
    """Each one's name and pattern."""
    for entry in patterns or get_resolver().url_patterns:
        if isinstance(entry, URLPattern):
            yield entry.name, before + str(entry.pattern)
        elif entry.url_patterns:
            yield from routes(entry.url_patterns, before + str(entry.pattern))
