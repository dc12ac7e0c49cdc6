"""Background work.

The `Job` row is the record, written in the same transaction as its cause. A Celery message only wakes a worker, so a
lost or repeated message does no harm. A running job holds a file lock, which the system releases if its process dies:
a job marked as running whose lock is free is queued again. Jobs must therefore be safe to run twice.
"""

from corpus.jobs.kinds import Kind, Run, kind
from corpus.jobs.queueing import cancel, enqueue, retry
from corpus.jobs.running import finish, run_now

__all__ = ["Kind", "Run", "cancel", "enqueue", "finish", "kind", "retry", "run_now"]
