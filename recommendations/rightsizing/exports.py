"""Advice as a patch for git, kubectl commands or CSV: one container's, or many."""

from collections.abc import Iterator

from django.http import HttpResponseBase, QueryDict

from monitoring.kube import wording
from monitoring.kube.policies import is_system
from monitoring.models import Cluster, User
from monitoring.web.spreadsheets import csv_response
from recommendations.downloads import changes_response
from recommendations.filters import narrowed
from recommendations.planners.rightsize.advice import UNSET, Sizes
from recommendations.rightsizing.reading import Rows, advice_in, visible_advice

_FIGURES = ("cpu_request_m", "cpu_limit_m", "memory_request_bytes", "memory_limit_bytes")
_ORDER = ("namespace", "kind", "name", "aspect")


def export(user: User, cluster: Cluster, form: str, query: QueryDict) -> HttpResponseBase:
    """`query` holds the list's filters, and `lower_limits` for the separate choice."""
    rows, filename = narrowed(visible_advice(user, cluster), query), f"{cluster.name}-rightsizing"
    lower_limits = query.get("lower_limits", "").lower() in ("true", "1")
    if form == "csv":
        return csv_response(f"{filename}.csv", csv_rows(rows, lower_limits=lower_limits))
    changes, left_out = [], 0
    is_named = bool(query.get("id") or query.get("namespace"))
    for advice in advice_in(rows.order_by(*_ORDER)):
        option = advice.option(lower_limits)
        wanted = is_named or not is_system(advice.workload.namespace)
        if wanted and option and option.change and not option.is_blocked:
            changes.append(option.change)
        elif option and option.sizes != advice.present:
            left_out += 1
    note = f"{wording.count(left_out, 'container')} left out: blocked, system, or without a template."
    return changes_response(changes, filename, form, note if left_out else "")


def csv_rows(rows: Rows, *, lower_limits: bool = False) -> Iterator[list[object]]:
    yield [
        *("namespace", "kind", "workload", "container", "profile", "replicas"),
        *(f"present_{figure}" for figure in _FIGURES),
        *_FIGURES,
        *("cpu_freed_m", "memory_freed_bytes", "release", "summary", "back_test", "notes"),
    ]
    for advice in advice_in(rows.order_by(*_ORDER)):
        option, release = advice.option(lower_limits), advice.release
        yield [
            *(*advice.workload, advice.container, advice.profile, advice.replicas),
            *_figures(advice.present),
            *_figures(option.sizes if option else UNSET),
            option and option.cpu_freed_m,
            option and option.memory_freed_bytes,
            release and f"{release.tool} {release.name}",
            advice.summary_of(option),
            advice.back_test and advice.back_test.summary,
            option and " ".join(note.text for note in option.notes),
        ]


def _figures(sizes: Sizes) -> tuple[int | None, ...]:
    return sizes.cpu.request, sizes.cpu.limit, sizes.memory.request, sizes.memory.limit
