"""Plotly figures as plain dicts: the browser draws them, so no request imports plotly.

A colour is a role that the theme fills in: used, requested, limit, good, warning, critical or band.
"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from monitoring.kube.resources import CPU, GIB, MEMORY

Trace = dict[str, Any]
Values = Iterable[float | None]

# What charts show instead of millicores and bytes, and its size.
UNITS = {CPU: ("cores", 1000), MEMORY: ("GiB", GIB)}


@dataclass(frozen=True)
class Chart:
    title: str
    data: Sequence[Trace]
    layout: dict[str, Any] = field(default_factory=dict)
    note: str = ""  # what it shows, in a sentence; screen readers get it too
    empty: str = "No data yet."  # shown when there are no traces
    height: int = 260

    @property
    def figure(self) -> dict[str, Any]:
        return {"data": self.data, "layout": self.layout | {"height": self.height}}


def label(text: str) -> str:
    """Plotly reads tags, links and %{...} in labels, and names are other people's text."""
    return html.escape(text, quote=False).replace("%{", "&#37;{")


def scaled(values: Values, per: float) -> list[float | None]:
    """Divided by `per`. None and NaN become gaps."""
    return [None if value is None or value != value else round(float(value) / per, 4) for value in values]


def line(
    name: str, times: Iterable[datetime], values: Values, role: str = "", per: float = 1, **style: Any
) -> Trace:
    """`style` is Plotly's line style, such as dash="dot" or shape="hv"."""
    points = scaled(values, per)
    alone = sum(point is not None for point in points) < 3
    return {
        "type": "scatter",
        "mode": "lines+markers" if alone else "lines",
        "name": label(name),
        "x": [f"{at.astimezone(UTC):%Y-%m-%d %H:%M}" for at in times],
        "y": points,
        "line": {"width": 1.6} | ({"color": f"@{role}"} if role else {}) | style,
    }


def bars(name: str, labels: Iterable[str], values: Values, role: str = "", per: float = 1) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "name": label(name),
        "y": [label(text) for text in labels],
        "x": scaled(values, per),
        "marker": {"color": f"@{role}"} if role else {},
    }


def _value_axis(unit: str) -> dict[str, Any]:
    if unit == "$":
        return {"tickprefix": unit, "tickformat": ",", "rangemode": "tozero", "hoverformat": ",.0f"}
    return {"ticksuffix": unit if unit == "%" else f" {unit}", "rangemode": "tozero", "hoverformat": ",.3~r"}


def time_chart(title: str, unit: str, lines: Sequence[Trace], **options: Any) -> Chart:
    layout = {
        "hovermode": "x unified",
        "showlegend": True,
        # Usually enough for the labels and the legend. When it isn't, Plotly draws a second time.
        "margin": {"l": 44 + 7 * len(unit), "t": 34, "b": 44},
        "xaxis": {"type": "date", "showgrid": False, "hoverformat": "%a %d %b, %H:%M UTC"},
        "yaxis": _value_axis(unit) | {"fixedrange": True},
    }
    return Chart(title, lines, layout, **options)


def bar_chart(
    title: str, unit: str, groups: Sequence[Trace], *, stacked: bool = False, **options: Any
) -> Chart:
    """Horizontal bars, first label on top, as tall as its labels need."""
    layout = {
        "barmode": "stack" if stacked else "group",
        "bargap": 0.3,
        "barcornerradius": 2,
        "hovermode": "y unified",
        "xaxis": _value_axis(unit) | {"fixedrange": True},
        "yaxis": {"type": "category", "autorange": "reversed", "fixedrange": True},
    }
    labels = max((len(group["y"]) for group in groups), default=0)
    options.setdefault("height", 80 + labels * (26 if stacked else 14 + 11 * len(groups)))
    return Chart(title, groups, layout, **options)
