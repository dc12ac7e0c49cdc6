"""Kinds of job."""

from typing import Any

from corpus import jobs


@jobs.kind("evaluate", "Run the experiments", lock="evaluate", report="experiments/_link.html")
def evaluate(run: jobs.Run, **order: Any) -> dict[str, Any]:
    from modeling.experiments import evaluating

    return evaluating.evaluate(run, **order)


@jobs.kind("experiment", "Part of the experiments")
def part(run: jobs.Run, **order: Any) -> Any:
    from modeling.experiments import evaluating

    return evaluating.run_part(run, **order)
