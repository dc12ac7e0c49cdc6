"""What every request passes through."""

import time
from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from corpus.errors import Refusal, Stale
from corpus.views.errors import problem, wants_json

View = Callable[[HttpRequest], HttpResponse]
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def private_pages(get_response: View) -> View:
    """Only our own scripts run, and the browser keeps no patient data on its disk."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers["Cache-Control"] = "no-store"
        return response

    return respond


class LoginRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable) -> HttpResponse:  # type: ignore[override]
        if wants_json(request):
            return JsonResponse({"detail": "You have been signed out. Sign in again to go on."}, status=401)
        return super().handle_no_permission(request, view_func)


def idle_timeout(get_response: View) -> View:
    """Prolongs the login while its user is active. A page that refreshes itself does not count."""

    def respond(request: HttpRequest) -> HttpResponse:
        if "X-Background" not in request.headers and request.user.is_authenticated:
            moment = int(time.time() // min(60, settings.SESSION_COOKIE_AGE / 30))  # most clicks then write nothing
            if request.session.get("active") != moment:
                request.session["active"] = moment
        return get_response(request)

    return respond


class Refusals(MiddlewareMixin):
    """Shows a `Refusal` from any view: as JSON to a script, above the form that was sent, or as a page."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refusal):
            return None
        request.META["sagittal.refused"] = True
        back = request.headers.get("Referer", "")
        if (
            request.method == "POST"
            and not wants_json(request)
            and url_has_allowed_host_and_scheme(back, request.get_host())
        ):
            messages.error(request, str(exception))
            return redirect(back)
        return problem(request, 409 if isinstance(exception, Stale) else 400, "That could not be done", str(exception))
