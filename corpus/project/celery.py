"""The Celery application. A message only wakes a worker; the `Job` rows say what there is to do."""

import threading

from celery import Celery
from django.conf import settings
from kombu.transport import sqlalchemy

from corpus.jobs import running

# The embedded queue takes this setting from its class alone.
sqlalchemy.Transport.polling_interval = 0.05

app = Celery("sagittal", broker=settings.REDIS_URL or f"sqla+sqlite:///{settings.QUEUE_FILE}", fixups=[])
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_enable_remote_control=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
busy = threading.Event()


@app.task(name="sagittal.work")
def work(queue: str) -> None:
    busy.set()
    try:
        running.work(queue)
    finally:
        busy.clear()
