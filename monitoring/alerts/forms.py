"""The forms of the alert pages. rules.py and channels.py judge what is entered."""

from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from monitoring import registry
from monitoring.accounts.scopes import ScopedForm
from monitoring.models import AlertRule, Channel
from monitoring.web.forms import NamesField


@cache
def _zones() -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(available_timezones() - {"localtime", "Factory"})]


class ZoneSelect(forms.Select):
    """Django would render a template for each of some 600 options."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        zones = ((zone, " selected" * (zone == value), zone) for zone, _ in _zones())
        options = format_html_join("", '<option value="{}"{}>{}</option>', zones)
        return format_html("<select{}>{}</select>", flatatt({"name": name, **(attrs or {})}), options)


class DigestForm(forms.Form):
    email = forms.EmailField(label="E-mail address", required=False, max_length=254)
    time_zone = forms.ChoiceField(choices=_zones, widget=ZoneSelect)
    wants_digest = forms.BooleanField(label="Send me the daily digest", required=False)


class RuleForm(ScopedForm):
    name = forms.CharField(max_length=63)
    severity = forms.ChoiceField(
        initial="warning",
        choices=[("critical", "Critical only"), ("warning", "Warning or critical"), ("info", "Any")],
    )
    schedule = forms.ChoiceField(label="When", choices=AlertRule.Schedule.choices)
    minutes_between = forms.IntegerField(
        label="Fewest minutes between messages",
        initial=10,
        help_text="For at once. What changes sooner waits, and goes out together.",
    )
    users = NamesField(help_text="Usernames, separated by commas. Each is told only what they may see.")
    channels = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=lambda: [
            (name, name) for name in Channel.objects.order_by("name").values_list("name", flat=True)
        ],
        help_text="A channel is told all that the rule covers. Site admins add channels on the Alerts page.",
    )
    checks = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=lambda: [(name, check.title) for name, check in registry.checks().items()],
        help_text="Tick none for all of them.",
    )
    enabled = forms.BooleanField(label="Switched on", required=False, initial=True)
    field_order = ["name", "scope"]


class ChannelForm(forms.Form):
    name = forms.CharField(max_length=63)
    kind = forms.ChoiceField(choices=Channel.Kind.choices)
    url = forms.CharField(
        label="URL",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="It is stored encrypted and never shown again. Left empty, a stored one is kept.",
    )
    time_zone = forms.ChoiceField(
        choices=_zones, widget=ZoneSelect, initial="UTC", help_text="For daily and weekly rules."
    )
