"""The site's price lists."""

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from monitoring.errors import InputError
from monitoring.kube.wording import count
from monitoring.models import Cluster, User
from monitoring.web.access import site_admin
from monitoring.web.forms import submitted
from monitoring.web.settings_form import SettingsForm
from recommendations.models import PriceList
from recommendations.pricing import DEMO_LIST, lists


class ListForm(forms.Form):
    name = forms.CharField(max_length=63, help_text="The name of a present list replaces that list.")
    file = forms.FileField(label="Or a file", required=False, help_text="CSV, in our columns or SkyPilot's.")
    clusters = forms.ModelMultipleChoiceField(
        Cluster.objects.all(),
        label="Use it for",
        required=False,
        to_field_name="name",
        widget=forms.CheckboxSelectMultiple,
    )


def _add(user: User, form: ListForm, origin: lists.Origin) -> None:
    name = form.cleaned_data["name"]
    file: UploadedFile | None = form.cleaned_data["file"]
    if file and (origin.preset or origin.url):
        raise InputError(lists.ONE_ORIGIN)
    if file:
        lists.upload(name, file, file.name or name)
    else:
        lists.subscribe(name, origin, user)
    for cluster in form.cleaned_data["clusters"]:
        lists.choose(cluster, lists.named_list(name))


def _act(request: HttpRequest, user: User, rows: list[PriceList]) -> None:
    if (chosen := {row.name: row for row in rows}.get(request.POST.get("list", ""))) is None:
        raise Http404("There is no such price list.")
    if submitted(request, "delete"):
        lists.remove(chosen)
        messages.success(request, f"Deleted {chosen.name}.")
    elif chosen.sealed_url:
        lists.refresh(chosen, user)


def _answer(rows: list[PriceList]) -> str:
    if not rows:
        return "No price list yet, so costs are estimates from each cluster's rates."
    failing = [row.name for row in rows if row.error]
    return f"{count(len(rows), 'price list')}, for right-scaling and statements." + (
        f" Downloads fail for {', '.join(failing)}." if failing else ""
    )


def prices_page(request: HttpRequest) -> HttpResponse:
    user = site_admin(request)
    rows = list(lists.visible_lists(user))
    if submitted(request, "delete") or submitted(request, "refresh"):
        _act(request, user, rows)
        return redirect("price-lists")
    data = submitted(request, "add")
    form, origin = ListForm(data, request.FILES or None), SettingsForm(lists.Origin(), data)
    if form.is_valid() and origin.is_valid():
        try:
            _add(user, form, origin.value)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return redirect("price-lists")
    context = {
        "title": "Price lists",
        "answer": _answer(rows),
        "rows": rows,
        "demo_list": DEMO_LIST,
        "downloads": [job for job in lists.downloads(user) if job.is_pending],
        "form": form,
        "origin": origin,
    }
    return render(request, "rightscaling/prices.html", context)
