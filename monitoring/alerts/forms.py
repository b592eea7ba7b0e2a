"""The forms of the alert pages. rules.py and channels.py judge what is entered."""

from functools import cache
from zoneinfo import available_timezones

from django import forms

from monitoring import registry
from monitoring.accounts.scopes import ScopedForm
from monitoring.models import AlertRule, Channel
from monitoring.web.forms import NamesField


@cache
def _zones() -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(available_timezones() - {"localtime", "Factory"})]


class DigestForm(forms.Form):
    email = forms.EmailField(label="E-mail address", required=False, max_length=254)
    time_zone = forms.ChoiceField(choices=_zones)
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
        help_text="Digests ignore this. What changes sooner waits for the next message.",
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
    time_zone = forms.ChoiceField(choices=_zones, initial="UTC", help_text="For daily and weekly rules.")
