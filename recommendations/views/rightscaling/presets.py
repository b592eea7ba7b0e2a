"""Editing the size presets."""

from typing import get_args

import msgspec
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from monitoring.errors import InputError
from monitoring.web.access import site_admin
from recommendations.rightscaling import presets
from recommendations.views.rightscaling.forms import filled, size_rows


class ServiceForm(forms.Form):
    service = forms.CharField(max_length=63, help_text="The name of a present preset replaces that preset.")


def presets_page(request: HttpRequest) -> HttpResponse:
    stored = {preset.service: preset.sizes for preset in presets.visible_presets(site_admin(request))}
    if (service := request.POST.get("delete")) in stored:
        presets.remove_preset(service)
        return redirect("size-presets")
    edited, names = request.GET.get("edit", ""), get_args(presets.SizeName)
    before = msgspec.to_builtins(stored.get(edited, {}))
    rows = size_rows(request.POST or None, {name: before.get(name, {}) for name in names})
    form = ServiceForm(request.POST or None, initial={"service": edited})
    if all(part.is_valid() for part in (form, *rows.values())):
        try:
            presets.save_preset(
                form.cleaned_data["service"], {n: size for n in names if (size := filled(rows).get(n))}
            )
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return redirect("size-presets")
    context = {
        "title": "Size presets",
        "answer": "What small, medium and large mean for each of your services, in the sizing calculator.",
        "presets": [(service, [sizes.get(name) for name in names]) for service, sizes in stored.items()],
        "form": form,
        "rows": rows,
    }
    return render(request, "rightscaling/presets.html", context)
