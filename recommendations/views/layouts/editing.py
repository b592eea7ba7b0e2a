"""The editor of a placement plan, and of partitions."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from monitoring.accounts.roles import audiences
from monitoring.errors import InputError
from monitoring.kube.documents import MAX_BYTES, text_of
from monitoring.models import Cluster, Pool, User
from monitoring.web.access import cluster_for, require, user_of
from recommendations.layouts import store
from recommendations.planners.placement.report import Review
from recommendations.scheduling import answers

TITLES = {"placement": "Placement plan", "partitions": "Partitions and shares"}


class LayoutForm(forms.Form):
    text = forms.CharField(
        label="YAML",
        strip=False,
        widget=forms.Textarea(
            attrs={"rows": 34, "spellcheck": "false", "wrap": "off", "style": "font: .8rem monospace"}
        ),
    )

    def manifests_text(self) -> str | None:
        return None


class PlanForm(LayoutForm):
    manifests = forms.FileField(
        required=False,
        help_text="The output of kustomize build, for custom kinds and for what is not deployed yet. "
        "It is read when you save. Only sizes, labels and placement are kept.",
    )
    forget_manifests = forms.BooleanField(required=False, label="Forget the manifests supplied before")

    def manifests_text(self) -> str | None:
        if upload := self.cleaned_data["manifests"]:
            if upload.size > MAX_BYTES:
                raise InputError(f"The manifests are larger than the limit of {MAX_BYTES >> 20} MiB.")
            return text_of(upload.read())
        return "" if self.cleaned_data.get("forget_manifests") else None


def edit_page(request: HttpRequest, cluster: str, kind: str) -> HttpResponse:
    user, shown = user_of(request), cluster_for(request, cluster, "cluster")
    action = request.POST.get("action", "save") if request.method == "POST" else ""
    if action not in ("", "try"):
        require(request, shown, "admin")
    if action == "delete":
        store.remove(shown, kind, user)
        messages.success(request, "Deleted. Labels, taints and patches that were applied stay as they are.")
        return redirect(kind, cluster)
    layout = store.layout_of(user, shown, kind)
    text = _tried(request, shown, kind) or (layout.text if layout and "draft" not in request.GET else "")
    data = {"text": _draft(user, shown)} if action == "start" else request.POST or None
    initial = {"text": text or (_draft(user, shown) if kind == "placement" else "")}
    form = (PlanForm if kind == "placement" else LayoutForm)(data, request.FILES or None, initial=initial)
    if not store.has_manifests(user, shown):
        form.fields.pop("forget_manifests", None)
    if form.is_valid():
        try:
            return _submit(request, shown, kind, form, trying=action == "try")
        except InputError as error:
            form.add_error(None, str(error))
    context = {
        "cluster": shown,
        "title": TITLES[kind],
        "kind": kind,
        "form": form,
        "layout": layout,
        "allowed": audiences(user, shown),
        "pools": Pool.objects.visible_to(user).filter(cluster=shown).values_list("name", flat=True),
        "tenants": shown.tenants.values_list("name", flat=True),
    }
    return render(request, "layouts/edit.html", context)


def _submit(
    request: HttpRequest, cluster: Cluster, kind: str, form: LayoutForm, *, trying: bool
) -> HttpResponse:
    user, text = user_of(request), form.cleaned_data["text"].replace("\r\n", "\n")
    if trying:
        job = store.ask_trial(cluster, kind, text, user)
        return redirect(f"{reverse(kind, args=[cluster.name])}?job={job.pk}&tab=preview")
    store.save(cluster, kind, text, user, form.manifests_text())
    messages.success(request, "Saved. Every poll now checks the cluster against it.")
    return redirect(kind, cluster.name)


def _tried(request: HttpRequest, cluster: Cluster, kind: str) -> str:
    job = answers.asked(user_of(request), cluster, f"{kind}-trial", request.GET.get("job", ""), object).job
    return str(job.arguments["text"]) if job else ""


def _draft(user: User, cluster: Cluster) -> str:
    review = answers.hourly(user, cluster, "placement", Review).answer
    return review.draft if review else ""
