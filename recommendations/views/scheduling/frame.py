"""What these pages share."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from monitoring.accounts.roles import audiences
from monitoring.models import Cluster, Job
from monitoring.web.access import user_of
from recommendations.scheduling.answers import Progress

NOT_YET = "There is no answer yet. One is worked out after every poll."


def context_of(
    request: HttpRequest, cluster: Cluster, title: str, progress: Progress[Any], otherwise: str = NOT_YET
) -> dict[str, Any]:
    return {
        "cluster": cluster,
        "title": title,
        "answer": progress.answer.summary if progress.answer else otherwise,
        "result": progress.answer,
        "inputs_at": progress.dated and progress.dated.inputs_at,
        "job": progress.job_to_show,
        "allowed": audiences(user_of(request), cluster),
    }


def await_answer(request: HttpRequest, job: Job) -> HttpResponse:
    return redirect(f"{request.path}?job={job.pk}")
