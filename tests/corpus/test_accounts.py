import logging
import re
from datetime import timedelta
from types import SimpleNamespace

import pytest
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone
from kombu.exceptions import OperationalError

from corpus import middleware
from corpus.accounts import members
from corpus.errors import Refusal
from corpus.models import Corpus, Membership
from corpus.project.logs import PrivateFormatter

PASSWORD = "tongue tip and dorsum"


def test_an_invited_user_signs_in_once_by_link_and_then_by_password(corpus, member):
    page = member("owner").post(f"/corpora/{corpus.pk}/", {"do": "invite", "name": "rater-1", "role": "annotator"})
    link, invited = re.search(r'login-link">([^<]+)', page.text)[1], Client()
    assert invited.get(link).status_code == 200
    assert invited.get("/").status_code == 302
    assert "on to <strong>rater-1</strong>" in page.text
    assert invited.post(link).url == "/password/"
    invited.post("/password/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert Client().post(link).status_code == 404
    assert Client().post("/login/", {"username": "rater-1", "password": PASSWORD}).status_code == 302
    assert Membership.objects.get(user__username="rater-1").role == "annotator"


def test_an_owner_cannot_get_the_link_of_someone_with_rights_elsewhere(corpus, member):
    owner, other = member("owner").user, member(None, "colleague").user
    Membership.objects.create(corpus=Corpus.objects.create(name="Another"), user=other, role="owner")
    assert members.invite(owner, corpus, "Colleague", "annotator") is None
    with pytest.raises(Refusal, match="other corpora"):
        members.login_for(owner, corpus, other)


def test_an_owner_cannot_lock_themselves_out(corpus, member):
    owner = member("owner").user
    with pytest.raises(Refusal):
        members.set_role(owner, corpus, owner, "")


def test_a_former_therapist_loses_their_patients(speaker, corpus, member):
    members.set_role(None, corpus, member("therapist", patients=[speaker]).user, "annotator")
    assert not speaker.therapists.exists()


def test_five_wrong_passwords_lock_the_name(db, django_user_model, client):
    django_user_model.objects.create_user("rater-1", password=PASSWORD)
    for _ in range(5):
        client.post("/login/?next=/?q=C07", {"username": "rater-1", "password": "guess", "next": "/?q=C07"})
    assert "C07" not in str(list(AccessAttempt.objects.values()))
    assert client.post("/login/", {"username": "rater-1", "password": PASSWORD}).status_code == 429


def test_only_the_users_own_activity_prolongs_a_login(member):
    client, soon = member("owner"), timezone.now() + timedelta(minutes=1)
    Session.objects.update(expire_date=soon)
    client.get("/", headers={"X-Background": "1"})
    assert Session.objects.get().expire_date == soon
    client.get("/")
    assert Session.objects.get().expire_date > soon + timedelta(minutes=25)
    Session.objects.update(expire_date=timezone.now())
    assert client.get("/", headers={"X-Requested-With": "fetch"}).status_code == 401


def test_a_short_time_out_is_prolonged_within_the_minute(member, settings, monkeypatch):
    settings.SESSION_COOKIE_AGE, client = 60, member("owner")
    for second in (0, 30):
        monkeypatch.setattr(middleware, "time", SimpleNamespace(time=lambda second=second: second))
        assert settings.SESSION_COOKIE_NAME in client.get("/").cookies


def test_pages_allow_no_inline_script_and_are_not_cached(member):
    headers = member("owner").get("/").headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_logs_hold_neither_values_nor_exception_messages():
    error = ValueError("patient C07")
    record = logging.LogRecord("x", logging.ERROR, "", 0, "Fault at %s", ("/?q=C07",), (ValueError, error, None))
    line = PrivateFormatter().format(record)
    assert "ValueError" in line
    assert "C07" not in line


@pytest.mark.parametrize(
    ("name", "message", "error"),
    [
        ("celery.worker.consumer.consumer", "consumer: Cannot connect to %s", None),
        ("corpus.jobs.waking", "Not woken", (OperationalError, OperationalError(), None)),
    ],
)
def test_the_log_says_in_one_line_that_redis_is_down(name, message, error):
    line = PrivateFormatter().format(logging.LogRecord(name, logging.ERROR, "", 0, message, ("redis://",), error))
    assert line.endswith(f"{name}: The queue cannot be reached, so jobs wait: check Redis and REDIS_URL.")


def test_the_home_is_private_and_the_https_set_up_passes_djangos_checks(installation):
    installation.home.mkdir(mode=0o755)
    installation.env["SAGITTAL_URL"] = "https://sagittal.example.org"
    assert "no issues" in installation.run("check", "--deploy", "--fail-level", "WARNING").stdout
    installation.run("login")
    assert not [path for path in [installation.home, *installation.home.rglob("*")] if path.stat().st_mode & 0o077]
