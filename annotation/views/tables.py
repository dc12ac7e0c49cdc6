from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from annotation.blinding import sighted_corpora
from annotation.tables import import_upload
from corpus import access
from corpus.errors import Refusal


@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    if not (corpora := sighted_corpora(request.user, access.Can.JUDGE)):
        raise PermissionDenied
    if request.method != "POST":
        return render(request, "annotation/upload.html", {"corpora": corpora})
    if not isinstance(file := request.FILES.get("file"), UploadedFile):
        raise Refusal("Choose a CSV or Excel file.")
    corpus = next((one for one in corpora if str(one.pk) == request.POST.get("corpus")), None)
    messages.success(request, str(import_upload(request.user, file, corpus)))
    return redirect("review")
