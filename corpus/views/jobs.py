"""The jobs page."""

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from corpus import access, jobs
from corpus.jobs.kinds import named
from corpus.models import Job


@require_safe
def job_list(request: HttpRequest) -> HttpResponse:
    visible = access.jobs(request.user).filter(parent=None).select_related("speaker").defer("result", "arguments")
    page = Paginator(visible.order_by("-pk"), 50).get_page(request.GET.get("page"))
    return render(request, "corpus/jobs.html", {"page": page})


@require_safe
def job_detail(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(access.jobs(request.user), pk=pk)
    context = {"job": job, "report": named(job.kind).report, "may_control": access.controls(request.user, job)}
    return render(request, "corpus/job.html", context)


def _controlled(request: HttpRequest, pk: int) -> Job:
    job = get_object_or_404(access.jobs(request.user), pk=pk)
    if not access.controls(request.user, job):
        raise PermissionDenied
    return job


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    jobs.cancel(_controlled(request, pk))
    return redirect("job", pk)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    jobs.retry(_controlled(request, pk))
    return redirect("job", pk)
