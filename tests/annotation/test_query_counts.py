from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks import clinic

MOST = 40


def test_no_main_page_asks_more_as_the_clinic_grows(take, speaker, member):
    client = member("owner")

    def counts():
        found = {}
        for name, url in clinic.pages(speaker).items():
            client.get(url)  # the first look at a thing is written to the audit log
            with CaptureQueriesContext(connection) as queries:
                assert client.get(url).status_code == 200, name
            found[name] = sum(
                "django_session" not in query["sql"] and "SAVEPOINT" not in query["sql"] for query in queries
            )
        return found

    clinic.grow(speaker, more_speakers=1, visits=1, takes_a_visit=8)
    small = counts()
    clinic.grow(speaker, more_speakers=3, visits=3, takes_a_visit=16)
    assert counts() == small
    assert {name: count for name, count in small.items() if count > MOST} == {}
