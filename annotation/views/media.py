"""A take's streams, for the player."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from rest_framework.fields import ChoiceField

from annotation import media
from annotation.serializers import Fields, Id, reader
from corpus import access
from corpus.access import Can


@require_safe
def streams(request: HttpRequest, pk: int) -> HttpResponse:
    return JsonResponse(media.describe(access.get_take(request, pk, Can.WATCH)))


@require_safe
def chunk(request: HttpRequest, pk: int) -> HttpResponse:
    take = access.get_take(request, pk, Can.WATCH)
    fields: Fields = {"kind": ChoiceField(list(media.TYPES), default="audio"), "number": Id(default=0)}
    return HttpResponse(media.chunk(take, **reader(fields)(request.GET)), content_type="application/octet-stream")
