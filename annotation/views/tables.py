from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from annotation.tables import import_table
from corpus import access, audit
from corpus.errors import Refusal
from corpus.formats.files import MEGABYTE

UPLOAD_LIMIT = 8 * MEGABYTE


@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    corpora = [one for one in access.corpora(request.user, access.Can.JUDGE) if not access.is_blind(request.user, one)]
    if not corpora:
        raise PermissionDenied
    if request.method != "POST":
        return render(request, "annotation/upload.html", {"corpora": corpora})
    file = request.FILES.get("file")
    if file is None:
        raise Refusal("Choose a CSV or Excel file.")
    if (file.size or 0) > UPLOAD_LIMIT:
        raise Refusal(f"{file.name} is larger than {UPLOAD_LIMIT // MEGABYTE} MB: split it, or use the command.")
    corpus = next((one for one in corpora if str(one.pk) == request.POST.get("corpus")), None)
    outcome = import_table(request.user, file.read(), str(file.name), corpus)
    audit.record(request.user, audit.Action.CHANGED, "verdicts (table)", outcome.speakers)
    messages.success(request, str(outcome))
    return redirect("review")
