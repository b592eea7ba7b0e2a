"""The forms of experiments, scenarios and the calculator."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from django import forms

from monitoring.web.cells import label_of
from monitoring.web.settings_form import LinesField, SettingsForm
from recommendations.planners.rightscale.options import Options
from recommendations.rightscaling.presets import Preset, Replicas

Data = Mapping[str, Any] | None
SHARES = {"headroom": 90, "growth": 1000, "spot_share": 100}  # with their largest percentages
SECTIONS = {
    "Room": ("headroom", "growth", "policy", "max_groups", "dedicate"),
    "Instance types": ("families", "types", "exclude_types", "min_vcpu", "max_vcpu"),
    "Hardware and purchase": ("arm", "burstable", "any_gpu", "spot_share", "commitments", "region", "zones"),
}
_WORDS = {
    "headroom": ("Headroom, %", "Left free in each pool. 0 also drops the spare node."),
    "growth": ("Growth, %", "Plan for this many more pods."),
    "spot_share": ("Spot share, %", "Of each pool's nodes. Empty keeps pools as they are."),
    "commitments": ("Committed instances", "Type, count and $ an hour on each line. They are used first."),
}
_LABELS = {
    "arm": "All ARM",
    "any_gpu": "Any GPU model",
    "min_vcpu": "Fewest vCPUs",
    "max_vcpu": "Most vCPUs",
    "max_groups": "Groups per pool",
    "dedicate": "Dedicated groups",
}


class NamesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[str]:
        return re.findall(r"[^\s,;]+", super().clean(value))


class CommitmentsField(LinesField):
    widget = forms.Textarea(attrs={"rows": 2, "placeholder": "m6i.4xlarge 10 0.48"})

    def clean(self, value: Any) -> list[Any]:
        rows = [re.findall(r"[^\s,;:$]+", line) for line in super().clean(value)]
        if any(len(row) != 3 for row in rows):
            raise forms.ValidationError("Write each line like m6i.4xlarge 10 0.48.")
        return [dict(zip(("instance_type", "count", "usd_per_hour"), row, strict=True)) for row in rows]


class OptionsForm(SettingsForm[Options]):
    def __init__(self, current: Options, data: Data) -> None:
        super().__init__(current, data)
        for name, field in self.fields.items():
            field.label, field.help_text = _WORDS.get(name, (_LABELS.get(name, field.label), field.help_text))
            words: dict[str, Any] = {"label": field.label, "help_text": field.help_text}
            if name in SHARES:
                self.ask_in_percent(name, min_value=0, max_value=SHARES[name], **words)
            elif name == "commitments":
                self.fields[name] = CommitmentsField(required=False, **words)
                lines = [f"{c.instance_type} {c.count} {c.usd_per_hour}" for c in current.commitments]
                self.initial = {**self.initial, name: lines}
            elif isinstance(field, LinesField):
                self.fields[name] = NamesField(required=False, **words)

    @property
    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in SECTIONS.items()]


def price_list_field(names: Sequence[str], otherwise: str) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[("", otherwise), *((name, name) for name in names)], required=False)


class ReplicasForm(forms.Form):
    """One row of a table of sizes. `value` is None for a row without a number of pods."""

    value: Replicas | None = None

    replicas = forms.IntegerField(label="Pods", required=False, min_value=0)
    cpu = forms.CharField(label="CPU of each", required=False, max_length=40)
    memory = forms.CharField(label="Memory of each", required=False, max_length=40)
    gpus = forms.IntegerField(label="GPUs", required=False, min_value=0)

    @property
    def title(self) -> str:
        return label_of((self.prefix or "").replace("-", "_"))

    def clean(self) -> None:
        given = self.cleaned_data
        if not self.errors and given["replicas"]:
            try:
                self.value = msgspec.convert(given | {"gpus": given["gpus"] or 0}, Replicas)
            except msgspec.ValidationError as error:
                self.add_error(None, str(error))


def size_rows(data: Data, initial: Mapping[str, dict[str, Any]]) -> dict[str, ReplicasForm]:
    return {name: ReplicasForm(data, prefix=name, initial=values) for name, values in initial.items()}


def filled(rows: Mapping[str, ReplicasForm]) -> dict[str, Replicas]:
    return {name: row.value for name, row in rows.items() if row.value}


class ServicesForm(forms.Form):
    def __init__(self, presets: Sequence[Preset], data: Data) -> None:
        super().__init__(data, prefix="service")
        for preset in presets:
            sizes = [(name, f"{name.capitalize()}: {size}") for name, size in preset.sizes.items()]
            self.fields[preset.service] = forms.ChoiceField(
                label=preset.service, choices=[("", "None"), *sizes], required=False
            )


class QuestionForm(forms.Form):
    name = forms.CharField(required=False, max_length=80, help_text="To tell it apart in the list.")
    manifests = forms.CharField(
        required=False,
        strip=False,
        help_text="YAML or JSON, such as the output of helm template. Only what the scheduler reads is kept.",
        widget=forms.Textarea(attrs={"rows": 5, "spellcheck": "false", "style": "font-family: monospace"}),
    )
