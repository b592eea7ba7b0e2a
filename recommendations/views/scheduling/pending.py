"""Why is this pod Pending?"""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from monitoring.web.access import cluster_for, user_of
from monitoring.web.cells import label_of
from monitoring.web.charts import Chart, bar_chart, bars
from recommendations.planners.placing.reports import Diagnosis, PendingReport
from recommendations.scheduling import answers
from recommendations.views.scheduling.frame import await_answer, context_of

PER_PAGE = 20


class PodForm(forms.Form):
    namespace = forms.SlugField(max_length=63)
    pod = forms.CharField(max_length=253)


def _points_chart(diagnosis: Diagnosis | None) -> Chart | None:
    if not (diagnosis and (explanation := diagnosis.explanation) and explanation.points):
        return None
    points = explanation.points
    note = "Each scorer gives 0 to 100, times its weight."
    title = f"How {explanation.best[0]} scores {sum(points.values())}"
    return bar_chart(
        title, "points", [bars("Points", map(label_of, points), points.values(), "requested")], note=note
    )


def pending_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster, "cluster")
    one = answers.asked(user, shown, "explain-pod", request.GET.get("job", ""), Diagnosis)
    form = PodForm(request.POST or None, initial=one.job.arguments if one.job else None)
    if form.is_valid():
        return await_answer(request, answers.ask_about_pod(user, shown, **form.cleaned_data))
    progress = answers.hourly(user, shown, "pending", PendingReport)
    diagnoses = progress.answer.diagnoses if progress.answer else []
    context = context_of(request, shown, "Pending pods", progress) | {
        "form": form,
        "one": one,
        "points": _points_chart(one.answer),
        "page": Paginator(diagnoses, PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "scheduling/pending.html", context)
