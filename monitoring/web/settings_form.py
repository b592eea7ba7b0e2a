"""A form for any msgspec settings type."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec
from django import forms
from msgspec import inspect as types

from monitoring.web.cells import label_of

S = TypeVar("S", bound=msgspec.Struct)


class LinesField(forms.CharField):
    """A list of strings, one on each line."""

    widget = forms.Textarea(attrs={"rows": 2, "placeholder": "One on each line"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class PercentField(forms.FloatField):
    def clean(self, value: Any) -> float | None:
        percent = super().clean(value)
        return None if percent is None else percent / 100


class StructureField(forms.JSONField):
    widget = forms.Textarea(attrs={"rows": 3})


def _bare(kind: types.Type) -> tuple[types.Type, dict[str, Any]]:
    """A type without its annotations and its `| None`, and those annotations."""
    if isinstance(kind, types.Metadata):
        return _bare(kind.type)[0], kind.extra_json_schema or {}
    if isinstance(kind, types.UnionType) and kind.includes_none and len(kind.types) == 2:
        return _bare(next(member for member in kind.types if not isinstance(member, types.NoneType)))
    return kind, {}


def _allows_none(kind: types.Type) -> bool:
    kind = kind.type if isinstance(kind, types.Metadata) else kind
    return isinstance(kind, types.UnionType) and kind.includes_none


def _require_above(bound: float, value: float) -> None:
    if value <= bound:
        raise forms.ValidationError(f"Ensure this value is greater than {bound:g}.")


def _form_field(field: types.Field) -> forms.Field:
    kind, meta = _bare(field.type)
    text = {"label": meta.get("title", label_of(field.name)), "help_text": meta.get("description", "")}
    required = not _allows_none(field.type)
    match kind:
        case types.BoolType():
            return forms.BooleanField(required=False, **text)
        case types.IntType():
            return forms.IntegerField(required=required, min_value=kind.ge, max_value=kind.le, **text)
        case types.FloatType():
            above = [] if kind.gt is None else [partial(_require_above, kind.gt)]
            limits: dict[str, Any] = {"min_value": kind.ge, "max_value": kind.le, "validators": above}
            return forms.FloatField(required=required, **limits, **text)
        case types.StrType():
            return forms.CharField(required=False, empty_value="" if required else None, **text)
        case types.LiteralType(values=values):
            choices = [("", "Not set")] * (not required) + [(str(value), str(value)) for value in values]
            return forms.TypedChoiceField(choices=choices, required=required, empty_value=None, **text)
        case types.CollectionType() if isinstance(_bare(kind.item_type)[0], types.StrType):
            return LinesField(required=False, **text)
    text["help_text"] += " Written as JSON."
    return StructureField(required=False, **text)


class SettingsForm(forms.Form, Generic[S]):
    """Edits `current`; once valid, `value` is the new settings. Labels and help come from `msgspec.Meta`."""

    value: S

    def __init__(self, current: S, data: Mapping[str, Any] | None = None, **options: Any) -> None:
        self.kind = type(current)
        described = types.type_info(self.kind)
        assert isinstance(described, types.StructType)
        initial = {
            field.name: msgspec.to_builtins(getattr(current, field.name)) for field in described.fields
        }
        super().__init__(data, initial=initial, **options)
        self.fields = {field.name: _form_field(field) for field in described.fields}

    def ask_in_percent(self, name: str, **options: Any) -> None:
        """For a setting that is a share of 1, since pages show shares in percent."""
        share = self.initial[name]
        self.fields[name] = PercentField(required=self.fields[name].required, **options)
        self.initial = {**self.initial, name: None if share is None else f"{share * 100:g}"}

    def clean(self) -> None:
        values = {}
        for field in msgspec.structs.fields(self.kind):
            given = self.cleaned_data.get(field.name)
            if field.name in self.errors or (
                given is None and isinstance(self.fields[field.name], StructureField)
            ):
                continue
            try:
                values[field.name] = msgspec.convert(given, field.type, strict=False)
            except msgspec.ValidationError as error:
                self.add_error(field.name, str(error))
        if not self.errors:
            try:
                self.value = self.kind(**values)
            except ValueError as error:
                self.add_error(None, str(error))
