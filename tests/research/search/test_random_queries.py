import os
import random

from django.db import connection

from research.search.hits import Search
from research.search.scope import Scope
from tests.research import naive

QUERIES = int(os.environ.get("SAGITTAL_RANDOM_QUERIES", 400))


def build(corpus, rng):
    """PostgreSQL's own analysis cannot see a test's uncommitted rows, and would have it plan for empty tables."""
    takes = naive.build(corpus, rng)
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")
    return takes


def test_random_queries_find_what_a_naive_matcher_finds(corpus):
    rng = random.Random(QUERIES)
    takes, scope, telling = build(corpus, rng), Scope(None), 0
    for _ in range(QUERIES):
        text, expected = naive.query(takes, rng)
        search = Search(scope, text)
        assert sorted(hit.id for hit in search) == sorted(expected), text
        assert search.total == len(expected), text
        telling += bool(expected)
    assert telling > QUERIES / 2


def test_counts_and_columns_agree_on_every_field(corpus):
    build(corpus, random.Random(0))
    search = Search(Scope(None), "[]")
    names = "place next.phone next.next.word word.verdict next.verdict rater rating.ann stream tier.tones speaker.age"
    for ref in search.fields(f"{names} take.verdict session.date produced word.next"):
        values = [value for (value,) in search.values(list(search), [ref]).values()]
        counts = {value: count for (value,), count in search.counts([ref])}
        assert counts == {value: values.count(value) for value in values}, ref.name
        assert len(counts) > 1, ref.name
