"""The button that opens an action's preview."""

from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils.html import format_html, format_html_join


def action_button(request: HttpRequest, cluster: str, label: str, css: str = "", **fields: object) -> str:
    """`fields` are those of the action's request; empty ones are left out."""
    given = [("csrfmiddlewaretoken", get_token(request)), *(item for item in fields.items() if item[1])]
    inputs = format_html_join("", '<input type="hidden" name="{}" value="{}">', given)
    html = (
        '<form class="d-inline-block" method="post" action="{}">{}<button class="btn {}">{}</button></form>'
    )
    return format_html(html, reverse("actions", args=[cluster]), inputs, css, label)
