"""The export page."""

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from corpus import access
from corpus.access import Can
from corpus.errors import Refusal
from research.exporting import service
from research.exporting.selection import file_name


class ExportForm(forms.Form):
    who = forms.RegexField(r"^(corpus|speaker)-[0-9]{1,15}$")
    format = forms.ChoiceField(choices={name: name for name in service.FORMATS})
    with_sound = forms.BooleanField(required=False)


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    if not (access.is_administrator(request.user) or access.corpora(request.user, Can.EXPORT).exists()):
        raise PermissionDenied
    speakers = access.speakers(request.user, Can.EXPORT)
    context = {
        "speakers": speakers.select_related("corpus").order_by("corpus__name", "code"),
        "formats": service.FORMATS,
        "may_watch": speakers.filter(pk__in=access.speakers(request.user, Can.WATCH)).exists(),
        "chosen": request.GET.get("speaker", ""),
    }
    return render(request, "exporting/export.html", context)


@require_POST
def download(request: HttpRequest) -> StreamingHttpResponse:
    if not (form := ExportForm(request.POST)).is_valid():
        raise Refusal("Choose whose data to export, and in which format.")
    format, (kind, pk) = form.cleaned_data["format"], form.cleaned_data["who"].split("-")
    speaker = access.get_speaker(request, int(pk), Can.EXPORT) if kind == "speaker" else None
    corpus = speaker.corpus if speaker else access.get_corpus(request, int(pk), Can.EXPORT)
    selection = service.select(request.user, corpus, speaker, format, form.cleaned_data["with_sound"])
    name = file_name(f"{speaker or corpus}-{format}-{timezone.localdate()}") + ".zip"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(service.as_zip(selection, format), content_type="application/zip", headers=headers)
