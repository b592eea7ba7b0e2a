"""The parts that pages are made of: `{% load ui %}`."""

from datetime import timedelta
from typing import Any

from django import forms, template
from django.template import Context
from django.template.loader import render_to_string
from django.utils.html import format_html, json_script

from monitoring.kube import wording
from monitoring.web import cells
from monitoring.web.charts import Chart
from monitoring.web.forms import QuickSelect
from monitoring.web.plotly_script import script_url
from monitoring.web.tables import Listing

register = template.Library()

for name in ("cpu", "memory", "percent", "dollars"):
    register.filter(name, getattr(wording, name))
for name in ("ago", "moment", "severity", "pill", "share_bar", "prose", "first_sentence", "short_name"):
    register.filter(name, getattr(cells, name))
register.simple_tag(cells.subject_url)
register.simple_tag(cells.subject_link)


@register.filter
def amount(value: float | None, resource: str) -> str:
    return wording.amount(resource, value)


@register.filter
def duration(span: timedelta | float | None) -> str:
    return wording.duration(timedelta(seconds=span) if isinstance(span, int | float) else span)


@register.filter
def count(number: int, nouns: str) -> str:
    """`3|count:"node"`, or `3|count:"policy,policies"`."""
    return wording.count(number, *nouns.split(","))


@register.filter
def number(value: float | None) -> str:
    return wording.UNKNOWN if value is None else f"{value:,}"


@register.inclusion_tag("parts/stat.html")
def stat(label: str, value: object, note: str = "", tone: str = "", url: str = "") -> dict[str, Any]:
    return {"label": label, "value": value, "note": note, "tone": tone, "url": url}


@register.inclusion_tag("parts/listing.html")
def listing(shown: Listing) -> dict[str, Any]:
    return {"listing": shown}


@register.inclusion_tag("parts/chart.html", takes_context=True)
def chart(context: Context, shown: Chart) -> dict[str, Any]:
    """The first chart that has data brings the scripts."""
    page_state = context.render_context.dicts[0]
    first = bool(shown.data) and "plotly" not in page_state
    if first:
        page_state["plotly"] = "loaded"
    return {"chart": shown, "figure": json_script(shown.figure), "script": first and script_url()}


@register.inclusion_tag("parts/code.html")
def code(text: str) -> dict[str, Any]:
    return {"text": text}


@register.simple_block_tag
def code_block(content: str) -> str:
    return render_to_string("parts/code.html", {"text": content})


@register.simple_block_tag
def card(content: str, title: str = "", note: str = "", flush: bool = False) -> str:
    """`flush` leaves out the padding, for tables and lists."""
    return render_to_string(
        "parts/card.html", {"content": content, "title": title, "note": note, "flush": flush}
    )


@register.simple_block_tag
def notice(content: str, tone: str = "info") -> str:
    return format_html('<div class="notice tone-{}"><div>{}</div></div>', tone, content)


def _widget_class(field: forms.BoundField) -> str:
    widget = field.field.widget
    if isinstance(widget, forms.CheckboxInput):
        return "form-check-input"
    if isinstance(widget, forms.RadioSelect):
        return "choices"
    return "form-select" if isinstance(widget, forms.Select) else "form-control"


def _quick(bound: forms.BoundField) -> forms.Widget:
    widget: forms.Widget = bound.field.widget
    return QuickSelect(widget.attrs, list(widget.choices)) if type(widget) is forms.Select else widget


@register.inclusion_tag("parts/field.html")
def field(bound: forms.BoundField) -> dict[str, Any]:
    css = _widget_class(bound)
    widget = bound.as_widget(_quick(bound), {"class": f"{css} is-invalid" if bound.errors else css})
    return {"field": bound, "widget": widget, "checkbox": css == "form-check-input"}


@register.inclusion_tag("parts/fields.html")
def fields(form: forms.BaseForm) -> dict[str, Any]:
    return {"form": form}


@register.simple_tag
def filter_control(bound: forms.BoundField) -> str:
    """A filter without a visible label: its placeholder or first choice names it."""
    if bound.is_hidden:
        return bound.as_widget()
    attrs: dict[str, str | bool] = {"class": _widget_class(bound), "aria-label": str(bound.label)}
    if isinstance(bound.field.widget, forms.CheckboxInput):
        return format_html("<label>{} {}</label>", bound.as_widget(attrs=attrs), bound.label)
    if isinstance(bound.field.widget, forms.Select):
        return bound.as_widget(_quick(bound), attrs)
    search = forms.SearchInput() if bound.name == "q" else None
    return bound.as_widget(search, attrs | {"placeholder": str(bound.label)})


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """Sorted. In a template, `labels.items` would find a label named "items"."""
    return sorted(mapping.items())


@register.simple_tag
def gauge(share: float | None, role: str, open_ended: object = False) -> str:
    """A bar in a chart's colour for `role`, and its figure."""
    text = cells.UNKNOWN if share is None else wording.percent(share) + ("+" if open_ended else "")
    html = '<span class="bar"><i style="width:{};background:var(--chart-{})"></i></span><span>{}</span>'
    return format_html(html, wording.percent(min(share or 0, 1)), role, text)
