"""Parts of forms."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.forms.utils import flatatt
from django.http import HttpRequest, QueryDict
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe


class QuickSelect(forms.Select):
    """Django renders a template for each option, which takes too long with a thousand namespaces."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen = self.format_value(value) or [""]
        options = "".join(
            f'<option value="{escape(key)}"{" selected" * (key in chosen)}>{escape(text)}</option>'
            for key, text in (map(str, choice) for choice in self.choices)
        )
        attributes = flatatt({"name": name, **self.attrs, **attrs})
        return format_html("<select{}>{}</select>", attributes, mark_safe(options))


def submitted(request: HttpRequest, form: str) -> QueryDict | None:
    """Of several forms on a page: the posted data, if it came from `<button name="form" value="FORM">`."""
    return request.POST if request.POST.get("form") == form else None


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Shows the ValidationError of a saving function on the form, beside its field if the form has it."""
    try:
        yield
    except ValidationError as error:
        for name, problems in error.update_error_dict({}).items():
            form.add_error(name if name in form.fields else None, ValidationError(problems))


class NamesField(forms.CharField):
    """Any number of names on one line. It cleans to a list."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [name.strip() for name in re.split("[,;]", super().clean(value)) if name.strip()]
