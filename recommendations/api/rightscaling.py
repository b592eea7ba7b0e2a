"""Cautious plans, scenarios, experiments and the sizing calculator."""

from typing import Annotated, Any

import msgspec
from django.http import HttpResponse
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.accounts.roles import Audience
from monitoring.api.base import Endpoint
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.api.schema import results_of, schema_of
from monitoring.models import Cluster
from recommendations.api.bodies import body, listed
from recommendations.api.downloads import DownloadEndpoint
from recommendations.models import Scenario
from recommendations.rightscaling import experiments, scenarios
from recommendations.rightscaling.access import planned_cluster
from recommendations.rightscaling.results import EXPORT_FORMS, VARIANTS, Outcome, export
from recommendations.rightscaling.setups import Question, Setup

SCENARIO = OpenApiParameter("scenario", str, description="By default, the cluster's own.")
EXPORT = [
    OpenApiParameter("form", str, "path", enum=EXPORT_FORMS),
    OpenApiParameter("variant", str, enum=VARIANTS),
]
TEXT = {(200, "text/plain"): OpenApiTypes.STR}


class NewScenario(scenarios.Settings, frozen=True, kw_only=True):
    name: str
    experiment: Annotated[int | None, msgspec.Meta(description="Its id. Replaces `options`.")] = None


class ComparisonSerializer(serializers.Serializer[Any]):
    id = serializers.ListField(child=serializers.IntegerField(), help_text="Repeat it for each experiment.")


class OfScenario(Endpoint):
    def scenario(self, audience: Audience = "cluster") -> Scenario:
        name = self.kwargs.get("name") or self.request.query_params.get("scenario")
        return scenarios.scenario_named(self.user, self.cluster(audience), name)

    def outcome(self) -> Outcome:
        outcome, reason = scenarios.cautious_plan(self.user, self.scenario())
        if outcome is None:
            raise NotFound(reason)
        return outcome

    def summary(self, cluster: Cluster, name: str) -> scenarios.Summary:
        return next(summary for summary in scenarios.summaries(self.user, cluster) if summary.name == name)


class CautiousPlan(OfScenario):
    @extend_schema(parameters=[SCENARIO], responses={200: schema_of(Outcome)})
    def get(self, request: Request, cluster: str) -> Response:
        """The cautious plan: at today's requests, after right-sizing, and with dedicated groups."""
        return Response(self.outcome())

    @extend_schema(parameters=[SCENARIO], request=None, responses=ACCEPTED)
    def post(self, request: Request, cluster: str) -> Response:
        """Plan again now."""
        return accepted(scenarios.replan(self.scenario("admin"), self.user))


class History(OfScenario):
    @extend_schema(parameters=[SCENARIO], responses={200: results_of(scenarios.Point)})
    def get(self, request: Request, cluster: str) -> Response:
        """The hourly plans of the window, oldest first."""
        return listed(scenarios.history(self.scenario()))


class PlanExport(OfScenario, DownloadEndpoint):
    @extend_schema(parameters=[SCENARIO, *EXPORT], responses=TEXT)
    def get(self, request: Request, cluster: str, form: str) -> HttpResponse:
        """The node groups, or the workload patches that dedicated groups need."""
        return export(
            self.outcome(), request.query_params.get("variant"), form, f"{cluster}-{self.scenario().name}"
        )


class Scenarios(OfScenario):
    @extend_schema(operation_id="clusters_scenarios_list", responses={200: results_of(scenarios.Summary)})
    def get(self, request: Request, cluster: str) -> Response:
        """What is planned each hour: `default`, and the saved scenarios."""
        return listed(scenarios.summaries(self.user, self.cluster("cluster")))

    @extend_schema(request=body(NewScenario), responses={201: schema_of(scenarios.Summary)})
    def post(self, request: Request, cluster: str) -> Response:
        """Save options, or an experiment, as a scenario."""
        shown, given = self.cluster("admin"), msgspec.convert(request.data, NewScenario)
        setup = Setup(options=given.options)
        if given.experiment is not None:
            setup = experiments.setup_of(experiments.job_of(self.user, shown, given.experiment))
        scenarios.create(
            shown, given.name, msgspec.structs.replace(setup, window_days=given.window_days), self.user
        )
        return Response(self.summary(shown, given.name), status.HTTP_201_CREATED)


class ScenarioDetail(OfScenario):
    @extend_schema(responses={200: schema_of(scenarios.Summary)})
    def get(self, request: Request, cluster: str, name: str) -> Response:
        """One scenario."""
        return Response(self.summary(self.scenario().cluster, name))

    @extend_schema(request=body(scenarios.Settings), responses={200: schema_of(scenarios.Summary)})
    def put(self, request: Request, cluster: str, name: str) -> Response:
        """Replace its options and window, and plan again."""
        scenarios.change(self.scenario("admin"), msgspec.convert(request.data, scenarios.Settings), self.user)
        return self.get(request, cluster, name)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, cluster: str, name: str) -> Response:
        """Delete it with its plans."""
        scenarios.remove(self.scenario("admin"))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Experiments(Endpoint):
    @extend_schema(operation_id="clusters_experiments_list", responses={200: results_of(experiments.Entry)})
    def get(self, request: Request, cluster: str | None = None) -> Response:
        """The last week's experiments, the latest first."""
        return listed(experiments.entries(self.user, planned_cluster(request, cluster)))

    @extend_schema(request=body(Question), responses=ACCEPTED)
    def post(self, request: Request, cluster: str | None = None) -> Response:
        """Plan once, with other options or more workloads. The job's id is the experiment's."""
        shown = planned_cluster(request, cluster)
        return accepted(experiments.start(self.user, shown, msgspec.convert(request.data, Question)))


@extend_schema_view(get=extend_schema(operation_id="calculator_list"))
class NewClusterPlans(Experiments):
    """Experiments for a cluster that doesn't exist yet."""


class Comparison(Endpoint):
    @extend_schema(parameters=[ComparisonSerializer], responses={200: results_of(experiments.Column)})
    def get(self, request: Request, cluster: str | None = None) -> Response:
        """Finished experiments side by side, after the cluster's latest default plan."""
        shown = planned_cluster(request, cluster)
        return listed(experiments.compare(self.user, shown, self.validated(ComparisonSerializer)["id"]))


class ExperimentDetail(Endpoint):
    @extend_schema(responses={200: schema_of(experiments.Experiment)})
    def get(self, request: Request, pk: int, cluster: str | None = None) -> Response:
        """Its progress, and its plan once it is done."""
        return Response(
            experiments.read(experiments.job_of(self.user, planned_cluster(request, cluster), pk))
        )


class ExperimentExport(DownloadEndpoint):
    @extend_schema(parameters=EXPORT, responses=TEXT)
    def get(self, request: Request, pk: int, form: str, cluster: str | None = None) -> HttpResponse:
        """The node groups, or the workload patches that dedicated groups need."""
        outcome = experiments.read(
            experiments.job_of(self.user, planned_cluster(request, cluster), pk)
        ).outcome
        if outcome is None:
            raise NotFound("This experiment has no plan.")
        return export(outcome, request.query_params.get("variant"), form, f"experiment-{pk}")


def _experiment_paths(name: str, listing: type[Experiments]) -> list[URLPattern]:
    return [
        path("", listing.as_view(), name=f"{name}s"),
        path("comparison/", Comparison.as_view(), name=f"{name}-comparison"),
        path("<int:pk>/", ExperimentDetail.as_view(), name=name),
        path("<int:pk>/export/<str:form>/", ExperimentExport.as_view(), name=f"{name}-export"),
    ]


of_cluster: list[URLPattern | URLResolver] = [
    path("rightscaling/", CautiousPlan.as_view(), name="rightscaling"),
    path("rightscaling/history/", History.as_view(), name="rightscaling-history"),
    path("rightscaling/export/<str:form>/", PlanExport.as_view(), name="rightscaling-export"),
    path("scenarios/", Scenarios.as_view(), name="scenarios"),
    path("scenarios/<str:name>/", ScenarioDetail.as_view(), name="scenario"),
    path("experiments/", include(_experiment_paths("experiment", Experiments))),
]
urlpatterns = [
    path("clusters/<str:cluster>/", include(of_cluster)),
    path("calculator/", include(_experiment_paths("new-cluster-plan", NewClusterPlans))),
]
