"""Keeping one query from holding up the server."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection, transaction

from corpus.errors import Refusal

SECONDS = 10.0  # for each step of a search
# The server's other threads stay free for pages.
_turns, _long_turns = threading.BoundedSemaphore(4), threading.BoundedSemaphore(3)
# Compiling a query costs more than it saves, and a subquery that outgrows `work_mem` is run again for every row.
# A take's labels lie together, so fetching a neighbour is cheap. If the statistics say that there are few labels, they
# may be stale, and nested loops planned on them can take minutes.
_POSTGRES = """SELECT
    set_config('statement_timeout', %s, true),
    set_config('jit', 'off', true),
    set_config('work_mem', '64MB', true),
    set_config('random_page_cost', '1.1', true),
    set_config('enable_nestloop', (reltuples > 10000)::text, true)
FROM pg_class WHERE oid = 'corpus_label'::regclass"""


class Busy(Refusal):
    def __init__(self) -> None:
        super().__init__("The server is busy with other queries and downloads: try again in a moment.")


class TooSlow(Refusal):
    def __init__(self) -> None:
        super().__init__(f"The query was stopped after {SECONDS:g} s: narrow it, or run it with `sagittal query`.")


@contextmanager
def limited(on: bool = True) -> Iterator[Callable[[], None]]:
    """Stops the database work inside it after `SECONDS`. Slow Python inside it calls the function that it yields."""
    deadline = time.monotonic() + SECONDS

    def late() -> bool:
        return on and time.monotonic() > deadline

    def check() -> None:
        if late():
            raise TooSlow

    if not _turns.acquire(timeout=SECONDS):
        raise Busy
    try:
        with _sqlite(late) if connection.vendor == "sqlite" else _postgres(on):
            yield check
    except OperationalError as error:
        if late():
            raise TooSlow from error
        raise
    finally:
        _turns.release()


@contextmanager
def _sqlite(late: Callable[[], bool]) -> Iterator[None]:
    connection.ensure_connection()
    connection.connection.set_progress_handler(late, 200_000)
    try:
        yield
    finally:
        connection.connection.set_progress_handler(None, 0)


@contextmanager
def _postgres(on: bool) -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(_POSTGRES, [str(round(SECONDS * 1000) + 1 if on else 0)])
        yield


@contextmanager
def long_work() -> Iterator[None]:
    """For downloads and measures, which take as long as their result is large."""
    if not _long_turns.acquire(timeout=SECONDS):
        raise Busy
    try:
        yield
    finally:
        _long_turns.release()
