"""Parts of forms."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, QueryDict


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
