"""The therapist's page for a speaker."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from corpus import access


def page(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "modeling/speaker.html", {"speaker": access.get_speaker(request, pk)})
