"""The web application: Django for HTTP, and the live connection for WebSockets.

Django runs as WSGI in a pool of threads. That keeps database connections open and lets uploads and downloads stream.
"""

import threading
from typing import Any

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from django.utils.module_loading import import_string

from corpus.jobs import waking
from corpus.signals import process_started

pages: Any = WSGIMiddleware(get_wsgi_application(), workers=12)  # type: ignore[arg-type]
reverse("home")  # imports every view now, and not during the first click
waking.start()
threading.Thread(target=process_started.send_robust, args=[None], kwargs={"role": "web"}, daemon=True).start()


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    handler = import_string("modeling.live.socket.application") if scope["type"] == "websocket" else pages
    await handler(scope, receive, send)
