from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from corpus.models import Corpus


@login_not_required
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    try:
        Corpus.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})
