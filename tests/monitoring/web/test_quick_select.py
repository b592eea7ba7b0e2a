import pytest
from django import forms
from pytest_django.asserts import assertHTMLEqual

from monitoring.web.forms import QuickSelect

CHOICES = [("", "Any"), (7, "Seven"), ('"><b>', "<i>&</i>")]


@pytest.mark.parametrize("value", [None, "", 7, "7", '"><b>', "other"])
def test_it_renders_as_djangos_own(value):
    quick, own = (widget({"id": "x"}, CHOICES) for widget in (QuickSelect, forms.Select))
    assertHTMLEqual(quick.render("n", value, {"required": True}), own.render("n", value, {"required": True}))
