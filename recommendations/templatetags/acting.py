"""Buttons that start actions, for those who may: `{% load acting %}`."""

from django import template
from django.template import Context

from monitoring.accounts.roles import audiences
from monitoring.checks import hanging_pod, idle_runtime, node_imbalance, node_overload
from monitoring.checks.pod_symptoms import TERMINATING
from monitoring.kube.pods import Ref
from monitoring.models import Finding, Workload
from monitoring.web import action_button as buttons
from monitoring.web.access import user_of
from recommendations import rightsizing
from recommendations.actions import gate, watch
from recommendations.actions.requests import parse_request
from recommendations.planners.quotas.checks import NO_QUOTA
from recommendations.planners.stagger.check import CHECK as PILE_UP
from recommendations.services.definition import SCALABLE

register = template.Library()


@register.simple_tag(takes_context=True)
def action_button(context: Context, label: str, css: str = "", **fields: object) -> str:
    request, cluster = context["request"], context["cluster"]
    # As a form would post them. `str` alone would keep a template's SafeString, which msgspec refuses.
    given = {name: "".join(str(value)) for name, value in fields.items() if value}
    try:
        asked = parse_request(given, strict=False)
    except ValueError:  # a field came from the page's query
        return ""
    if not gate.is_allowed(user_of(request), cluster, asked):
        return ""
    return buttons.action_button(request, cluster.name, label, css, **given)


@register.simple_tag(takes_context=True)
def finding_button(context: Context, finding: Finding) -> str:
    fields: dict[str, object] = {"namespace": finding.namespace, "kind": finding.kind, "name": finding.name}
    if finding.check_name == idle_runtime.CHECK.name:
        return action_button(context, "Stop it…", "btn-primary", action="stop-runtime", **fields)
    if finding.check_name == watch.CHECK.name:
        of = finding.numbers["action"]
        return action_button(context, "Undo the resize…", "btn-primary", action="undo", of=of, **fields)
    if finding.check_name in (node_overload.CHECK.name, node_imbalance.CHECK.name):
        by = "requests" if finding.aspect.endswith("-requests") else "usage"
        return action_button(context, "Run the rebalance plan…", action="rebalance", by=by)
    if finding.check_name == PILE_UP.name:
        return action_button(context, "Stagger them…", action="stagger")
    if finding.check_name == NO_QUOTA.name:
        return action_button(context, "Apply its quota…", action="apply-quotas", namespace=finding.namespace)
    if finding.check_name != hanging_pod.CHECK.name:
        return ""
    if finding.aspect == TERMINATING:
        return action_button(context, "Force-delete…", "btn-outline-danger", action="force-delete", **fields)
    return action_button(context, "Clean up…", "", action="clean-up", symptom=finding.aspect, **fields)


@register.inclusion_tag("actions/workload_buttons.html", takes_context=True)
def workload_buttons(context: Context, workload: Workload) -> dict[str, object]:
    request, cluster = context["request"], context["cluster"]
    if "admin" not in audiences(user_of(request), cluster):
        return {}
    ref = Ref(workload.namespace, workload.kind, workload.name)
    advice = cluster.recommendations.filter(planner=rightsizing.PLANNER, status="open", **ref._asdict())
    return {
        "request": request,
        "cluster": cluster,
        "ref": ref,
        "has_advice": advice.exists(),
        "is_scalable": ref.kind in SCALABLE,
        "services": [service.name for service in cluster.services.all() if service.spec.covers(ref)],
    }
