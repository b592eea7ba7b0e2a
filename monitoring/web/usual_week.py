"""The hour-of-week heat maps of a page, for `pages/usual_week.html`."""

from datetime import UTC

from django.http import HttpRequest

from monitoring.errors import InputError
from monitoring.kube.resources import CPU, MEMORY
from monitoring.time_zones import zone_of
from monitoring.usage.history import History
from monitoring.usage.week import usual_week
from monitoring.web.trend_charts import week_chart


def week_maps(request: HttpRequest, history: History) -> dict[str, object]:
    try:
        week, problem = usual_week(history, zone_of(request.GET.get("time_zone", "").strip() or "UTC")), ""
    except InputError as error:
        week, problem = usual_week(history, UTC), str(error)
    maps = [
        week_chart(CPU, "used", week.cpu_used_m),
        week_chart(MEMORY, "used", week.memory_used_bytes),
        week_chart(CPU, "requested", week.cpu_requested_m),
        week_chart(MEMORY, "requested", week.memory_requested_bytes),
    ]
    return {"heat_maps": maps, "time_zone": week.time_zone, "problem": problem}
