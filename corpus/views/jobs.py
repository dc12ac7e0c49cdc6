"""The jobs page."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from corpus import access, jobs
from corpus.jobs.kinds import named


@require_safe
def job_list(request: HttpRequest) -> HttpResponse:
    visible = access.jobs(request.user).filter(parent=None).select_related("speaker").defer("result", "arguments")
    page = Paginator(visible.order_by("-pk"), 50).get_page(request.GET.get("page"))
    return render(request, "corpus/jobs.html", {"page": page})


@require_safe
def job_detail(request: HttpRequest, pk: int) -> HttpResponse:
    job = access.get_job(request, pk)
    context = {"job": job, "report": named(job.kind).report, "may_control": access.controls(request.user, job)}
    return render(request, "corpus/job.html", context)


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    jobs.cancel(access.get_job(request, pk, to_control=True))
    return redirect("job", pk)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    jobs.retry(access.get_job(request, pk, to_control=True))
    return redirect("job", pk)
