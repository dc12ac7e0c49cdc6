"""Background jobs."""

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404
from rest_framework.decorators import action
from rest_framework.fields import ChoiceField
from rest_framework.request import Request
from rest_framework.response import Response

from corpus import access, jobs
from corpus.models import Job
from research.api.base import Filter, Id, JobShown, Resource, described, shape

JobFilter = shape(
    "JobFilter", kind=Filter(), speaker=Id(required=False), state=ChoiceField(Job.State.values, required=False)
)


class Jobs(Resource):
    def _controlled(self, pk: int) -> Job:
        job = get_object_or_404(access.jobs(self.request.user), pk=pk)
        if not access.controls(self.request.user, job):
            raise PermissionDenied
        return job

    @described(JobShown(many=True), query=JobFilter)
    def list(self, request: Request) -> Response:
        """The jobs that you may see."""
        return self.page(access.jobs(request.user), JobShown)

    @described(JobShown)
    def retrieve(self, request: Request, pk: int) -> Response:
        """One job. Ask again until its `state` is done, failed or cancelled."""
        return Response(JobShown(get_object_or_404(access.jobs(request.user), pk=pk)).data)

    @described(JobShown)
    @action(["post"], detail=True)
    def cancel(self, request: Request, pk: int) -> Response:
        """Cancels a job."""
        jobs.cancel(self._controlled(pk))
        return self.retrieve(request, pk)

    @described(JobShown)
    @action(["post"], detail=True)
    def retry(self, request: Request, pk: int) -> Response:
        """Runs a failed or cancelled job again."""
        jobs.retry(self._controlled(pk))
        return self.retrieve(request, pk)
