import errno

import pytest
from django.utils import timezone

from corpus import jobs, storage
from corpus.errors import Refusal
from corpus.jobs import running
from corpus.models import Job

ran = []


@jobs.kind("test", "A test", lock="test")
def echo(run, value=None, error=None):
    ran.append(value)
    if error:
        raise {"refusal": Refusal("No."), "bug": KeyError("Alex"), "disk": OSError(errno.ENOSPC, "full")}[error]
    return value


@pytest.fixture(autouse=True)
def forget():
    ran.clear()


def state(job):
    job.refresh_from_db()
    return job.state


def test_the_same_waiting_job_is_queued_once_and_runs_once_however_often_a_worker_is_woken(speaker):
    job = jobs.enqueue(echo, speaker, {"value": 1})
    assert jobs.enqueue(echo, speaker, {"value": 1}) == job
    jobs.enqueue(echo, speaker, {"value": 2})
    running.work("slow")
    running.work("slow")
    assert (ran, state(job), job.result) == ([1, 2], "done", 1)


def test_a_job_waits_for_its_lock(speaker):
    job = jobs.enqueue(echo, speaker)
    with storage.lock(job.lock_name):
        running.work("slow")
    assert (ran, state(job)) == ([], "queued")


def test_a_job_is_queued_again_only_when_its_process_is_gone_and_not_for_ever(speaker):
    job = jobs.enqueue(echo, speaker)
    Job.objects.update(state="running", attempts=1)
    with storage.lock(job.lock_name):
        running.recover()
    assert state(job) == "running"
    running.recover()
    assert state(job) == "queued"
    Job.objects.update(state="running", attempts=running.MOST_ATTEMPTS)
    running.recover()
    assert state(job) == "failed"


def test_a_full_disk_is_tried_again_later(speaker):
    job = jobs.enqueue(echo, speaker, {"error": "disk"})
    Job.objects.update(attempts=4)
    running.work("slow")
    assert (state(job), job.message) == ("queued", "The disk is full.")
    assert job.due > timezone.now()


def test_a_failure_says_why_and_a_bug_shows_no_value(speaker, work):
    refused, broken = (jobs.enqueue(echo, speaker, {"error": error}) for error in ("refusal", "bug"))
    work()
    assert (state(refused), refused.message) == ("failed", "No.")
    assert state(broken) == "failed" and "KeyError" in broken.message and "Alex" not in broken.message


def test_a_command_gets_the_refusal_and_stores_no_arguments(speaker):
    with pytest.raises(Refusal, match=r"No\."):
        jobs.run_now(echo, speaker, {"value": "/home/somebody", "error": "refusal"})
    assert Job.objects.get().arguments == {}


def test_cancel_and_run_again_in_the_page(speaker, member, work):
    job, owner = jobs.enqueue(echo, speaker, {"value": 3}), member("owner")
    assert member("therapist").post(f"/jobs/{job.pk}/cancel/").status_code == 404
    owner.post(f"/jobs/{job.pk}/cancel/")
    work()
    assert (ran, state(job)) == ([], "cancelled")
    owner.post(f"/jobs/{job.pk}/retry/")
    work()
    assert ran == [3]
    assert "Done" in owner.get("/jobs/").text
