"""The frame around every page, and job progress: `{% load shell %}`."""

from typing import Any

from django import template
from django.template import Context

from monitoring.models import Job
from monitoring.web import menu

register = template.Library()


@register.inclusion_tag("parts/sidebar.html", takes_context=True)
def sidebar(context: Context) -> dict[str, Any]:
    return {"menu": menu.build(context["request"], context.get("cluster"))}


@register.inclusion_tag("parts/job.html")
def job_progress(job: Job | None, title: str = "") -> dict[str, Any]:
    """A bar while the job is pending, after which the page reloads; its error if it failed."""
    return {"job": job, "title": title}
