"""One container's advice, with its evidence."""

from collections.abc import Iterator
from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from monitoring.kube import wording
from monitoring.kube.resources import CPU, MEMORY
from monitoring.usage.over_time import UsageOverTime
from monitoring.web import charts
from monitoring.web.access import cluster_for, user_of
from recommendations.changes.exports import git_patch, kubectl_commands
from recommendations.planners.rightsize.advice import SIZED, Advice, BackTest, Option, Sizes, label
from recommendations.rightsizing.reading import monthly_worth, usage_behind, visible_advice
from recommendations.views.rightsizing_tables import figure


def _chart(resource: str, usage: UsageOverTime, present: Sizes, advised: Sizes | None) -> charts.Chart:
    unit, per = charts.UNITS[resource]
    peaks, means = (
        (usage.cpu_peak_m, usage.cpu_mean_m)
        if resource == CPU
        else (usage.memory_peak_bytes, usage.memory_mean_bytes)
    )
    title = "CPU" if resource == CPU else "Memory"
    if not usage.has_usage:
        return charts.time_chart(title, unit, [], empty="No usage has been recorded.")
    lines = [
        charts.line("Hourly peak", usage.hours, peaks, "used", per),
        charts.line("Mean", usage.hours, means, "used", per, width=0.8, dash="dot"),
    ]
    for name, role in (("request", "requested"), ("limit", "limit")):
        old, new = getattr(present[resource], name), getattr((advised or present)[resource], name)
        for when, level, dash in (
            ("Present", old, "dash"),
            ("Advised", new if new != old else None, "solid"),
        ):
            if level is not None:
                lines.append(
                    charts.line(f"{when} {name}", usage.hours, [level] * len(peaks), role, per, dash=dash)
                )
    return charts.time_chart(
        title, unit, lines, note="Per replica, against present and advised values", height=300
    )


def _values(advice: Advice, option: Option | None) -> Iterator[tuple[str, str, str, bool]]:
    for resource in SIZED:
        for name in ("request", "limit"):
            old = getattr(advice.present[resource], name)
            new = getattr(option.sizes[resource], name) if option else old
            yield f"{label(resource)} {name}", figure(resource, old), figure(resource, new), old != new


def _scores(test: BackTest, lower_limit: bool) -> list[tuple[str, ...]]:
    def shown(value: float | None, spelled: str) -> str:
        return "not set" if value is None else spelled.format(value)

    rows = (
        "Values tested",
        "CPU over the request",
        "CPU demand beyond it",
        "Memory over the request",
        "Memory over the limit",
    )
    columns = [
        (
            f"{figure(CPU, score.sizes.cpu.request)}, {figure(MEMORY, score.sizes.memory.request)}, "
            f"limit {figure(MEMORY, score.sizes.memory.limit)}",
            shown(score.cpu_time_over_request, "{:.1%} of the time"),
            shown(score.cpu_demand_over_request, "{:.1%}"),
            shown(score.hours_over_memory_request, "{:,} h"),
            shown(score.hours_over_memory_limit, "{:,} h"),
        )
        for score in (test.present, (test.with_lower_limit if lower_limit else None) or test.advised)
    ]
    return list(zip(rows, *columns, strict=True))


def advice_page(request: HttpRequest, cluster: str, pk: int) -> HttpResponse:
    shown = cluster_for(request, cluster)
    row = get_object_or_404(visible_advice(user_of(request), shown), pk=pk)
    advice = row.read(Advice)
    lower_limit = advice.with_lower_limit is not None and "lower_limits" in request.GET
    option, usage = advice.option(lower_limit), usage_behind(shown, advice)
    changes = [option.change] if option and option.change else []
    context = {
        "cluster": shown,
        "title": f"{row.name} / {row.aspect}",
        "answer": advice.summary_of(option),
        "row": row,
        "advice": advice,
        "option": option,
        "lower_limit": lower_limit,
        "worth": wording.dollars(monthly_worth(shown, option)) if option else "",
        "values": list(_values(advice, option)),
        "charts": [_chart(name, usage, advice.present, option.sizes if option else None) for name in SIZED],
        "scores": _scores(advice.back_test, lower_limit) if advice.back_test else [],
        "back_test_note": advice.back_test and advice.back_test.method,
        "history": wording.duration(timedelta(hours=advice.observed.span_hours)) if advice.observed else "",
        "patch": git_patch(changes),
        "command": kubectl_commands(changes),
        "undo": kubectl_commands(change.undo() for change in changes),
    }
    return render(request, "rightsizing/advice.html", context)
