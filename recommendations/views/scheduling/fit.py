"""Will it fit?"""

import django_tables2 as tables
import msgspec
from django import forms
from django.http import HttpRequest, HttpResponseBase

from monitoring.checks.phrases import holding
from monitoring.errors import InputError
from monitoring.kube import wording
from monitoring.models import Pool
from monitoring.web import columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.settings_form import SettingsForm
from monitoring.web.tables import Listing, render_page
from recommendations.planners.fit.answer import FitAnswer
from recommendations.planners.fit.question import Size
from recommendations.scheduling import answers
from recommendations.views.scheduling.frame import await_answer, context_of

INVITATION = (
    "Try a service before you provision it, against the nodes, the autoscalers' maximums and the quotas."
)
VERDICTS = {
    "fits": ("Fits", "good"),
    "after-scale-up": ("After a scale-up", "good"),
    "tight": ("Only just", "warning"),
    "short": ("Does not fit", "critical"),
    "unknown": ("Unknown", "warning"),
}


class WorkloadTable(tables.Table):  # type: ignore[misc]
    name = columns.WordColumn("Workload")
    namespace = columns.WordColumn("Namespace")
    size = columns.WordColumn("Each pod", orderable=False)
    replicas = columns.NumberColumn("Pods")
    placed = columns.NumberColumn("Fit today")
    obstacles = columns.ProseColumn("Nearest misses")


class ManifestsForm(forms.Form):
    namespace = forms.SlugField(required=False, max_length=63, help_text="Its quotas and defaults apply.")
    manifests = forms.CharField(
        required=False,
        strip=False,
        help_text="YAML or JSON, such as the output of helm template. It is not kept.",
        widget=forms.Textarea(attrs={"rows": 12, "spellcheck": "false", "style": "font-family: monospace"}),
    )


def fit_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster, "cluster")
    job_id = request.GET.get("job")
    progress = (
        answers.asked(user, shown, "fit", job_id, FitAnswer) if job_id else answers.last_fit(user, shown)
    )
    last = progress.job.arguments if job_id and progress.job else {}
    size = SettingsForm(msgspec.convert(last.get("size", {}), Size), request.POST or None)
    pools = Pool.objects.visible_to(user).filter(cluster=shown).values_list("name", "name")
    size.fields["pool"].widget = forms.Select(choices=[("", "Any without a taint"), *sorted(pools)])
    form = ManifestsForm(request.POST or None, initial={"namespace": last.get("namespace", "default")})
    if size.is_valid() and form.is_valid():
        given = form.cleaned_data
        try:
            job = answers.ask_fit(user, shown, given["manifests"], size.value, given["namespace"])
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return await_answer(request, job)
    if request.POST:  # refused, and an earlier answer would pass for this question's
        progress = answers.Progress(None, None)
    context = context_of(request, shown, "Will it fit?", progress, INVITATION) | {"form": form, "size": size}
    if (answer := progress.answer) and answer.workloads:
        if not job_id:
            pods = wording.count(sum(fit.replicas for fit in answer.workloads), "pod")
            context["answer"] = f"Last tried: {pods} in {answer.workloads[0].namespace}. {answer.summary}"
        context |= {
            "verdict": VERDICTS[answer.verdict],
            "unplaced": sum(fit.replicas - fit.placed for fit in answer.workloads),
            "shortfall": holding(answer.unplaced_requests) if any(answer.unplaced_requests.values()) else "",
            "new_nodes": sum(nodes.needed for nodes in answer.extra_nodes),
            "workloads": Listing(request, WorkloadTable, answer.workloads, title="Workloads"),
        }
    return render_page(request, "scheduling/fit.html", context)
