"""Findings, and one finding with its history and snooze."""

from datetime import UTC, datetime, time, timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from monitoring import registry
from monitoring.accounts.roles import audiences
from monitoring.errors import InputError
from monitoring.filters import FindingFilter
from monitoring.kube.wording import count
from monitoring.models import Cluster, Finding
from monitoring.views.tables import FindingTable
from monitoring.web.access import cluster_for, user_of
from monitoring.web.evidence import evidence
from monitoring.web.menu import fix_links
from monitoring.web.overview import add_up, check_title, count_by
from monitoring.web.snoozing import may_snooze, snooze
from monitoring.web.tables import Listing, render_page

EVENTS_SHOWN = 50


class SnoozeForm(forms.Form):
    until = forms.DateField(
        widget=forms.DateInput({"type": "date"}), initial=lambda: timezone.localdate() + timedelta(days=7)
    )
    reason = forms.CharField(max_length=500, help_text="Shown to everyone who can see this finding.")


def open_findings(request: HttpRequest, cluster: Cluster, **subject: Any) -> Listing:
    """The table of one node's, namespace's or workload's findings."""
    findings = Finding.objects.visible_to(user_of(request)).filter(cluster=cluster, **subject)
    return Listing(
        request,
        FindingTable,
        findings.with_status("open").worst_first(),
        title="Open findings",
        exclude=["name"] if "name" in subject else [],
        prefix="findings",
        per_page=5,
    )


def findings_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    shown = cluster_for(request, cluster)
    findings = Finding.objects.visible_to(user_of(request)).filter(cluster=shown)
    by_check = count_by(findings.with_status("open"), "check_name")
    counts = add_up(list(by_check.values()))
    context = {
        "cluster": shown,
        "title": "Findings",
        "answer": f"{counts}, from {count(len(by_check), 'check')}." if by_check else "No open findings.",
        "counts": counts,
        "snoozed": findings.with_status("snoozed").count(),
        "findings": Listing(
            request,
            FindingTable,
            findings.worst_first(),
            title="Findings",
            filters=FindingFilter,
            empty="No open findings. The overview says which checks could judge this cluster.",
        ),
    }
    return render_page(request, "pages/findings.html", context)


def _change_snooze(request: HttpRequest, finding: Finding, form: SnoozeForm) -> bool:
    try:
        if "wake" in request.POST:
            snooze(user_of(request), finding, None)
            messages.success(request, "The snooze has ended.")
        elif form.is_valid():
            until = datetime.combine(form.cleaned_data["until"], time(), UTC)
            snooze(user_of(request), finding, until, form.cleaned_data["reason"])
            messages.success(request, f"Snoozed until {until:%Y-%m-%d}.")
        else:
            return False
    except InputError as error:
        messages.error(request, str(error))
        return False
    return True


def finding_page(request: HttpRequest, cluster: str, pk: int) -> HttpResponse:
    user, shown = user_of(request), cluster_for(request, cluster)
    finding = get_object_or_404(Finding.objects.visible_to(user), cluster=shown, pk=pk)
    form = SnoozeForm(request.POST or None)
    if request.method == "POST" and _change_snooze(request, finding, form):
        return redirect("finding", cluster, pk)
    allowed = audiences(user, shown)
    context = {
        "cluster": shown,
        "title": f"{check_title(finding.check_name)}: {finding.name}",
        "answer": finding.message,
        "finding": finding,
        "check": registry.checks().get(finding.check_name),
        "evidence": evidence(finding.numbers),
        "events": finding.events.select_related("by").order_by("-at", "-pk")[:EVENTS_SHOWN],
        "fix": fix_links(shown, allowed).get(finding.check_name),
        "allowed": allowed,
        "form": form if not finding.resolved_at and may_snooze(user, finding) else None,
    }
    return render(request, "pages/finding.html", context)
