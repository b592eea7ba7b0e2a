"""Adding, changing and removing tenants."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render

from monitoring.errors import InputError
from monitoring.kube import wording
from monitoring.models import Cluster, Tenant
from monitoring.web.access import cluster_for, user_of
from monitoring.web.forms import submitted
from monitoring.web.settings_form import LinesField
from recommendations.tenants import managing
from recommendations.tenants.reports import tenant_for


class TenantForm(forms.Form):
    name = forms.CharField(help_text="Letters, digits, '-' and '_'.")
    contact = forms.CharField(label="Contact address", required=False, widget=forms.EmailInput)
    namespaces = LinesField(required=False, help_text="* is a wildcard. A namespace need not exist yet.")
    selector = forms.CharField(
        label="Namespace labels",
        required=False,
        help_text="Also every namespace that matches, such as team=risk.",
    )


class LabelForm(forms.Form):
    label = forms.CharField(max_length=317, help_text="A namespace label's key, such as team.")


def _saved(request: HttpRequest, cluster: Cluster, form: TenantForm, tenant: Tenant | None) -> Tenant | None:
    if form.is_valid():
        try:
            return managing.save(cluster, form.cleaned_data, tenant, by=user_of(request))
        except ValidationError as error:
            form.add_error(None, error)
    return None


def add_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    shown = cluster_for(request, cluster, "admin")
    form, by_label = TenantForm(submitted(request, "tenant")), LabelForm(submitted(request, "label"))
    if tenant := _saved(request, shown, form, None):
        return redirect("tenant", cluster, tenant.name)
    if by_label.is_valid():
        try:
            added = managing.add_by_label(shown, by_label.cleaned_data["label"], by=user_of(request))
        except InputError as error:
            by_label.add_error("label", str(error))
        else:
            messages.success(request, f"Added {wording.count(len(added), 'tenant')}.")
            return redirect("tenants", cluster)
    context = {"cluster": shown, "title": "Add a tenant", "form": form, "by_label": by_label}
    return render(request, "tenants/edit.html", context)


def edit_page(request: HttpRequest, cluster: str, name: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster, "admin")
    tenant = tenant_for(user, shown, name)
    if submitted(request, "remove"):
        managing.remove(tenant, by=user)
        messages.success(request, f"Removed the tenant {name}.")
        return redirect("tenants", cluster)
    initial = {field: getattr(tenant, field) for field in managing.FIELDS}
    form = TenantForm(submitted(request, "tenant"), initial=initial)
    if _saved(request, shown, form, tenant):
        return redirect("tenant", cluster, tenant.name)
    return render(request, "tenants/edit.html", {"cluster": shown, "title": f"Edit {name}", "form": form})
