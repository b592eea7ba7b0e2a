"""Connecting a cluster's JupyterHub."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from monitoring.collecting import hub
from monitoring.errors import InputError
from monitoring.sources.jupyterhub import Hub
from monitoring.views.connection_forms import ca_field, token_field
from monitoring.web.access import cluster_for


class HubForm(forms.Form):
    url = forms.CharField(label="URL", max_length=2000, help_text="Such as https://jupyter.example.com.")
    token = token_field("It needs the scopes list:users and read:servers.")
    ca = ca_field()
    namespace = forms.CharField(
        required=False,
        max_length=63,
        help_text="Where its servers run. Needed if the cluster has several hubs.",
    )


@sensitive_post_parameters()
def hub_page(request: HttpRequest, cluster: str) -> HttpResponse:
    shown = cluster_for(request, cluster, "admin")
    if "disconnect" in request.POST:
        hub.disconnect(shown)
        messages.success(request, "Disconnected. Notebooks are now judged by their usage alone.")
        return redirect("hub-settings", cluster)
    form = HubForm(request.POST or None)
    if form.is_valid():
        try:
            hub.connect(shown, Hub(**form.cleaned_data))
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return redirect("hub-settings", cluster)
    source = shown.sources.filter(kind=hub.KIND).first()
    context = {"cluster": shown, "title": "JupyterHub", "form": form, "source": source}
    return render(request, "pages/hub.html", context)
