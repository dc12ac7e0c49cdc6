"""The researcher's background work."""

from corpus import jobs


@jobs.kind("freeze", "Freeze a query's result", priority=15)
def freeze(run: jobs.Run, result: int) -> None:
    from research import keeping

    keeping.write_parts(result, run.progress)
