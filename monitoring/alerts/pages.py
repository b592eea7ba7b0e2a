"""The pages on which admins keep alert rules and channels."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.views.decorators.debug import sensitive_post_parameters

from monitoring.accounts.scopes import administered_by, require_some_cluster
from monitoring.alerts import channels, coverage, rules, trials
from monitoring.alerts.forms import ChannelForm, RuleForm
from monitoring.alerts.own_pages import NO_MAIL
from monitoring.alerts.tables import ChannelTable, RuleTable, log_of
from monitoring.errors import InputError
from monitoring.kube.wording import count
from monitoring.models import AlertRule, Channel, Delivery, User
from monitoring.web.access import cluster_for, site_admin, user_of
from monitoring.web.forms import refusals_on, submitted
from monitoring.web.overview import check_title
from monitoring.web.tables import Listing, render_page

_SEVERITIES = {"info": "Any", "warning": "Warning or critical", "critical": "Critical"}


def _in_words(rule: AlertRule) -> dict[str, Any]:
    fields = rules.fields_of(rule)
    checks = ", ".join(map(check_title, rule.checks)) or "all checks"
    return {
        "id": rule.pk,
        "name": rule.name,
        "where": "/".join(filter(None, (fields["cluster"], fields["tenant"]))) or "All clusters",
        "what": f"{_SEVERITIES[fields['severity']]}: {checks}",
        "when": rule.get_schedule_display() if rule.enabled else "Switched off",
        "to": ", ".join(fields["users"] + fields["channels"]),
    }


def alerts_page(request: HttpRequest, cluster: str = "") -> HttpResponseBase:
    shown = cluster_for(request, cluster, "admin") if cluster else None
    user = user_of(request) if shown else site_admin(request)
    listed, log = AlertRule.objects.visible_to(user), Delivery.objects.visible_to(user)
    if shown:
        listed, log = (
            listed.exclude(cluster__in=administered_by(user).exclude(pk=shown.pk)),
            log.filter(rule__cluster=shown),
        )
    found = list(rules.with_recipients(listed).order_by("name"))
    stuck = log.pending().exclude(error="").count()
    answer = f"{sum(rule.enabled for rule in found)} of {count(len(found), 'rule')} switched on."
    answer += f" {count(stuck, 'recipient')} can't be reached; their messages are kept." if stuck else ""
    empty = "No rules yet. Without one, admins still get the daily digest."
    context = {
        "cluster": shown,
        "title": "Alerts",
        "answer": answer,
        "no_mail": not settings.MAIL_ENABLED and NO_MAIL,
        "rules": Listing(request, RuleTable, list(map(_in_words, found)), title="Rules", empty=empty),
        "log": log_of(request, log),
    }
    if user.is_superuser:
        empty = "No channels yet. One sends alerts to Slack, Teams or a webhook."
        every = Channel.objects.order_by("name")
        context["channels"] = Listing(
            request, ChannelTable, every, title="Channels", empty=empty, prefix="to"
        )
    return render_page(request, "alerts/list.html", context)


def _list_url(user: User, rule: AlertRule | None) -> str:
    if user.is_superuser:
        return reverse("alerts")
    cluster = rule.cluster if rule else administered_by(user).first()
    return reverse("cluster-alerts", args=[cluster])


def rule_page(request: HttpRequest, pk: int | None = None) -> HttpResponseBase:
    user = user_of(request)
    require_some_cluster(user)
    rule = (
        None
        if pk is None
        else get_object_or_404(rules.with_recipients(AlertRule.objects.visible_to(user)), pk=pk)
    )
    initial = rules.fields_of(rule) if rule else {"cluster": request.GET.get("cluster"), "tenant": None}
    initial["scope"] = f"{initial['cluster'] or ''}/{initial['tenant'] or ''}"
    form = RuleForm(submitted(request, "rule"), initial=initial)
    form.offer(administered_by(user), everywhere="All clusters" if user.is_superuser else "")
    if form.is_valid():
        with refusals_on(form):
            saved = rules.save(form.entries, rule, by=user)
            messages.success(request, "Saved.")
            return redirect("alert-rule", saved.pk)
    context = {"title": "Add a rule", "form": form, "rule": rule, "list_url": _list_url(user, rule)}
    if rule is None:
        return render_page(request, "alerts/rule.html", context)
    if submitted(request, "remove"):
        rule.delete()
        return redirect(_list_url(user, rule))
    if submitted(request, "test"):
        try:
            trials.try_rule(rule, user)
        except InputError as error:
            messages.error(request, str(error))
        return redirect("alert-rule", pk)
    context |= {
        "title": rule.name,
        "words": _in_words(rule),
        "silenced": " ".join(coverage.unreached(rule)),
        "report": trials.preview(user, rule),
        "trial": trials.latest(user),
        "log": log_of(request, rule.deliveries.all()),
    }
    return render_page(request, "alerts/rule.html", context)


@sensitive_post_parameters()
def channel_page(request: HttpRequest, pk: int | None = None) -> HttpResponseBase:
    user = site_admin(request)
    channel = None if pk is None else get_object_or_404(Channel, pk=pk)
    title = channel.name if channel else "Add a channel"
    form = ChannelForm(submitted(request, "channel"), initial=vars(channel) if channel else None)
    if form.is_valid():
        with refusals_on(form):
            saved = channels.save(form.cleaned_data, channel)
            messages.success(request, "Saved.")
            return redirect("channel", saved.pk)
    try:
        if channel and submitted(request, "remove"):
            channels.remove(channel)
            return redirect("alerts")
        if channel and submitted(request, "test"):
            trials.try_channel(channel, user)
            return redirect("channel", pk)
    except (InputError, ValidationError) as error:
        messages.error(request, error.args[0])
    context = {"title": title, "form": form, "channel": channel, "list_url": reverse("alerts")}
    if channel:
        context |= {"trial": trials.latest(user), "log": log_of(request, channel.deliveries.all())}
    return render_page(request, "alerts/channel.html", context)


urlpatterns = [
    path("alerts/", alerts_page, name="alerts"),
    path("clusters/<str:cluster>/alerts/", alerts_page, name="cluster-alerts"),
    path("alerts/rules/add/", rule_page, name="alert-rule-add"),
    path("alerts/rules/<int:pk>/", rule_page, name="alert-rule"),
    path("alerts/channels/add/", channel_page, name="channel-add"),
    path("alerts/channels/<int:pk>/", channel_page, name="channel"),
]
