"""The poll history, and polling now."""

import django_tables2 as tables
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from monitoring.accounts.roles import audiences
from monitoring.collecting import clusters
from monitoring.errors import InputError
from monitoring.filters import PollFilter
from monitoring.jobs.queue import job_key
from monitoring.kube.wording import count, duration
from monitoring.models import Cluster, Job, Poll, User
from monitoring.web import cells, columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.tables import Listing, render_page

RECENT = 24


class PollTable(tables.Table):  # type: ignore[misc]
    started_at = columns.WordColumn("Started")
    error = columns.ProseColumn("Outcome", empty_values=())
    nodes = columns.NumberColumn("Nodes")
    pods = columns.NumberColumn("Pods")
    seconds = columns.NumberColumn("Seconds")

    def render_started_at(self, record: Poll) -> str:
        return cells.moment(record.started_at)

    def render_error(self, record: Poll) -> str:
        if record.error:
            return format_html("{} {}", cells.pill("Failed", "critical"), record.error)
        unread = ", ".join(kind for kind, gap in record.gaps.items() if gap["cause"] != "absent")
        if unread:
            return format_html(
                "{} Could not read {}. {}", cells.pill("Partial", "warning"), unread, record.note
            )
        return format_html("{} {}", cells.pill("Read", "good"), record.note)


def visible_poll_job(user: User, cluster: Cluster) -> Job | None:
    """The poll that someone is waiting for. Routine ones don't interrupt a reader."""
    job = Job.objects.visible_to(user).filter(key=job_key("poll", cluster.pk)).first()
    return job if job and job.is_pending and (job.awaited or not cluster.polled_at) else None


def _answer(cluster: Cluster, errors: list[str]) -> str:
    if cluster.poll_interval is None:
        return "This cluster comes from a dump, so it is never polled. Import a newer dump to update it."
    rhythm = f"Polls are {duration(cluster.poll_interval)} apart."
    if not errors:
        return f"No poll has finished yet. {rhythm}"
    if errors[0]:
        return f"The last poll failed: {errors[0]}"
    failed = sum(map(bool, errors))
    earlier = f", but {failed} of the last {count(len(errors), 'poll')} failed" if failed else ""
    return f"The last poll succeeded{earlier}. {rhythm}"


def polls_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster, "cluster")
    polls = Poll.objects.visible_to(user).filter(cluster=shown).order_by("-started_at")
    context = {
        "cluster": shown,
        "title": "Poll history",
        "answer": _answer(shown, list(polls.values_list("error", flat=True)[:RECENT])),
        "allowed": audiences(user, shown),
        "job": visible_poll_job(user, shown),
        "polls": Listing(request, PollTable, polls, title="Polls", filters=PollFilter, empty="No polls yet."),
    }
    return render_page(request, "pages/polls.html", context)


@require_POST
def poll_now(request: HttpRequest, cluster: str) -> HttpResponse:
    try:
        clusters.poll_now(cluster_for(request, cluster, "admin"), by=user_of(request))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("cluster" if request.POST.get("then") == "cluster" else "polls", cluster)
