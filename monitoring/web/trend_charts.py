"""Forecasts and the usual week, as charts and in words."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from monitoring.kube import wording
from monitoring.kube.resources import CPU, MEMORY
from monitoring.usage.forecast import DAYS_FOR_TREND, HORIZON_DAYS
from monitoring.usage.over_time import Column
from monitoring.usage.trends import GPU, Outlook
from monitoring.web.charts import UNITS, Chart, line, scaled, time_chart

NAMES = {CPU: "CPU", MEMORY: "Memory", GPU: "GPUs"}
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_SHOWN_DAYS = 21  # of a forecast, unless it fills later
# Translucent, so that one scale suits the light and the dark theme.
_HEAT = [[0, "rgba(59,130,246,0.06)"], [0.5, "rgba(59,130,246,0.5)"], [1, "rgba(37,99,235,1)"]]


def title_of(outlook: Outlook) -> str:
    return f"{NAMES[outlook.resource]} {outlook.measure}"


def verdict_of(outlook: Outlook) -> str:
    if outlook.state == "full":
        return "Full at its peaks"
    if outlook.state == "too-early":
        known = sum(peak is not None for peak in outlook.peaks)
        return f"Too early to tell: {known} of {DAYS_FOR_TREND} days"
    if outlook.state != "growing":
        return "Shrinking" if outlook.state == "shrinking" else "No trend"
    if outlook.full_in_days is None:
        return f"Growing; not full within {HORIZON_DAYS} days" if outlook.capacity else "Growing"
    return f"Full {when_full(outlook)}"


def when_full(outlook: Outlook) -> str:
    earliest, latest = outlook.earliest_full_in_days, outlook.latest_full_in_days
    when = f"in {wording.count(outlook.full_in_days, 'day')}" if outlook.full_in_days else "today"
    if earliest == latest:
        return when
    return f"{when} ({earliest} to {f'over {HORIZON_DAYS}' if latest is None else latest})"


def forecast_chart(outlook: Outlook) -> Chart:
    unit, per = UNITS.get(outlook.resource, ("GPUs", 1))
    shown = min(max(_SHOWN_DAYS, (outlook.full_in_days or 0) + 7), len(outlook.expected))
    start = datetime.combine(outlook.first_day, time(), UTC)
    days = [start + timedelta(days=day) for day in range(len(outlook.peaks) + shown)]
    past, ahead = days[: len(outlook.peaks)], days[len(outlook.peaks) :]
    lines = [line("Daily peak", past, outlook.peaks, outlook.measure, per)] if past else []
    if ahead:
        lines += [
            line("Low", ahead, outlook.low[:shown], "band", per, width=0) | {"showlegend": False},
            line("Likely range", ahead, outlook.high[:shown], "band", per, width=0)
            | {"fill": "tonexty", "fillcolor": "@band"},
            line("Forecast", ahead, outlook.expected[:shown], outlook.measure, per, dash="dash"),
        ]
    if lines and outlook.capacity:
        lines.append(line("Capacity", days, [outlook.capacity] * len(days), "critical", per, dash="dot"))
    chart = time_chart(
        title_of(outlook), unit, lines, note=verdict_of(outlook), empty="No whole day is known yet."
    )
    chart.layout["xaxis"]["hoverformat"] = "%a %d %b"
    return chart


def week_chart(resource: str, measure: str, days: Sequence[Column]) -> Chart:
    unit, per = UNITS[resource]
    known = [
        (value, day, hour)
        for day, row in enumerate(days)
        for hour, value in enumerate(row)
        if value is not None
    ]
    title = f"{NAMES[resource]} {measure}"
    if not known:
        return Chart(title, [], empty="Nothing is known yet.")
    highest, day, hour = max(known, key=lambda cell: cell[0])
    lowest = min(known)[0]
    note = f"Highest on {WEEKDAYS[day]}s at {hour:02}:00, with {wording.amount(resource, highest)}"
    trace = {
        "type": "heatmap",
        "x": [f"{hour:02}:00" for hour in range(24)],
        "y": [name[:3] for name in WEEKDAYS],
        "z": [scaled(row, per) for row in days],
        # A narrow scale would make a flat week look dramatic.
        "zmin": min(lowest, highest * 0.75) / per,
        "zmax": highest / per,
        "xgap": 2,
        "ygap": 2,
        "colorscale": _HEAT,
        "colorbar": {"ticksuffix": f" {unit}", "thickness": 8, "outlinewidth": 0},
        "hoverongaps": False,
        "hovertemplate": f"%{{y}} %{{x}}: %{{z:,.3~r}} {unit}<extra></extra>",
    }
    axis = {"type": "category", "showgrid": False, "fixedrange": True}
    layout = {"xaxis": axis | {"dtick": 3}, "yaxis": axis | {"autorange": "reversed"}}
    layout["margin"] = {"l": 44, "b": 30}
    return Chart(title, [trace], layout, note=note if highest > lowest else "The same all week", height=220)
