"""Where the link in a warning mail leads. Mail scanners follow links, so only a POST acts."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from recommendations.actions import auto_stop


@login_not_required
def keep_running_page(request: HttpRequest, token: str) -> HttpResponse:
    runtime = auto_stop.runtime_of(token)
    until = auto_stop.keep_running(runtime) if runtime and request.method == "POST" else None
    context = {"runtime": runtime, "until": until, "span": auto_stop.KEPT_FOR}
    return render(request, "actions/keep_running.html", context, status=200 if runtime else 410)
