"""Kinds of job."""

from typing import Any

from corpus import access, jobs
from corpus.models import Job, Speaker


@jobs.kind("evaluate", "Run the experiments", lock="evaluate", report="experiments/_link.html")
def evaluate(run: jobs.Run, **order: Any) -> dict[str, Any]:
    from modeling.experiments import evaluating

    return evaluating.evaluate(run, **order)


@jobs.kind("experiment", "Part of the experiments")
def part(run: jobs.Run, **order: Any) -> Any:
    from modeling.experiments import evaluating

    return evaluating.run_part(run, **order)


def start(speaker: Speaker, user: access.Who) -> Job:
    """Queues the experiments, unless they are under way."""
    running = speaker.jobs.filter(kind=evaluate.name, state__in=Job.ACTIVE).first()
    return running or jobs.enqueue(evaluate, speaker, user=user)
