"""When CronJobs run, and how to spread them out."""

from datetime import timedelta

import django_tables2 as tables
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import path
from django.utils.html import format_html

from monitoring.accounts.roles import audiences
from monitoring.jobs.queue import find
from monitoring.kube.resources import CPU, MEMORY
from monitoring.web import cells, charts, columns
from monitoring.web.access import cluster_for, require, user_of
from monitoring.web.settings_form import SettingsForm
from monitoring.web.tables import Listing, render_page
from recommendations.changes.exports import kubectl_commands
from recommendations.planners.stagger.check import CHECK
from recommendations.planners.stagger.plan import (
    ASSUMED_RUN_MINUTES,
    CATCH_UP_WARNING,
    CHART_STEP_MINUTES,
    JobPlan,
    StaggerPlan,
)
from recommendations.schedules import PLANNER
from recommendations.schedules.plans import export, replan, stored_plan

_PLAN_SETTINGS = ("max_delay_minutes", "keep_on_time", "time_zone")


class JobTable(tables.Table):  # type: ignore[misc]
    namespace = columns.Column("Namespace", accessor="workload__namespace", visible=False)
    name = columns.WordColumn("CronJob", accessor="workload__name")
    schedule = columns.WordColumn("Schedule")
    new_schedule = columns.WordColumn("Staggered")
    run_minutes = columns.NumberColumn("Runs for (min)")
    cpu_m = columns.CpuColumn("CPU")
    memory_bytes = columns.MemoryColumn("Memory")
    note = columns.ProseColumn("Remarks", empty_values=())

    def render_name(self, record: JobPlan) -> str:
        return cells.subject_link(self.cluster_name, *record.workload)

    def render_schedule(self, record: JobPlan) -> str:
        return format_html('<code>{}</code><div class="note">{}</div>', record.schedule, record.time_zone)

    def render_new_schedule(self, record: JobPlan) -> str:
        return format_html(
            '<code>{}</code><div class="note">{} min later</div>', record.new_schedule, record.delay_minutes
        )

    def render_note(self, record: JobPlan) -> str:
        release = record.release if record.change else None
        owner = f"Change it in {release.tool} {release.name}." if release else ""
        return format_html(
            "{} {}", cells.pill("In the peak", "warning") if record.in_peak else "", record.note or owner
        )


def _charts(plan: StaggerPlan) -> list[charts.Chart]:
    timeline = plan.timeline
    if timeline is None or plan.before is None:
        return []
    step = timedelta(minutes=CHART_STEP_MINUTES)
    times = [timeline.start + index * step for index in range(len(timeline.cpu_m_before))]
    loads = {
        CPU: ("CPU requested by scheduled jobs", timeline.cpu_m_before, timeline.cpu_m_after),
        MEMORY: (
            "Memory requested by scheduled jobs",
            timeline.memory_bytes_before,
            timeline.memory_bytes_after,
        ),
    }
    first = max(plan.before.at - timedelta(hours=3), timeline.start)
    around_peak = [f"{first + timedelta(hours=hours):%Y-%m-%d %H:%M}" for hours in (0, 12)]
    drawn = []
    for resource, (title, before, after) in loads.items():
        unit, per = charts.UNITS[resource]
        lines = [
            charts.line(
                "Present", times, before, "limit", per, shape="hv", dash="dot" if plan.changes else "solid"
            )
        ]
        lines += [charts.line("Staggered", times, after, "good", per, shape="hv")] if plan.changes else []
        chart = charts.time_chart(
            title, unit, lines, note="Around the peak, in UTC; drag below to see the week", height=270
        )
        chart.layout["xaxis"] |= {"range": around_peak, "rangeslider": {"visible": True, "thickness": 0.12}}
        drawn.append(chart)
    return drawn


def schedules_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster, "cluster")
    form = SettingsForm(shown.settings_of(CHECK), request.POST if request.method == "POST" else None)
    for name in form.fields.keys() - _PLAN_SETTINGS:
        form.fields[name].disabled = True  # keeps its value
    if form.is_bound:
        require(request, shown, "admin")
    if form.is_valid():
        replan(shown, form.value, by=user)
        return redirect("schedules", cluster)
    plan = stored_plan(user, shown)
    jobs = sorted(plan.jobs, key=lambda job: (not job.in_peak, -(job.cpu_m or 0)))
    context = {
        "cluster": shown,
        "title": "Scheduled jobs",
        "answer": plan.summary,
        "plan": plan,
        "job": find(PLANNER, shown),
        "form": form,
        "allowed": audiences(user, shown),
        "controls": [form[name] for name in _PLAN_SETTINGS],
        "charts": _charts(plan),
        "commands": kubectl_commands(plan.changes),
        "warning": CATCH_UP_WARNING,
        "assumed_minutes": ASSUMED_RUN_MINUTES,
        "table": Listing(
            request,
            JobTable,
            jobs,
            title="CronJobs",
            empty="No CronJobs are known.",
            search=["workload__name", "workload__namespace"],
        ),
    }
    return render_page(request, "schedules/plan.html", context)


def export_file(request: HttpRequest, cluster: str, form: str) -> HttpResponseBase:
    return export(user_of(request), cluster_for(request, cluster, "cluster"), form)


urlpatterns = [
    path("clusters/<str:cluster>/schedules/", schedules_page, name="schedules"),
    path("clusters/<str:cluster>/schedules/export/<str:form>/", export_file, name="schedules-export"),
]
