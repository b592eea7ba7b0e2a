"""The progress bar of a job."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django_htmx.http import HttpResponseClientRefresh

from monitoring.models import Job
from monitoring.web.access import user_of


def progress(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job.objects.visible_to(user_of(request)).defer("result"), pk=pk)
    if not job.is_pending:
        return HttpResponseClientRefresh()
    return render(request, "parts/job.html", {"job": job, "title": request.GET.get("title", "")})
