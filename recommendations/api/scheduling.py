"""The simulator's answers. Hourly ones are read at once; any other question becomes a job."""

from typing import Annotated, Any, TypeVar, get_args

import msgspec
from django.urls import include, path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.api.schema import schema_of
from recommendations.api.bodies import body
from recommendations.planners.fit.question import Size
from recommendations.planners.loss.report import LossReport
from recommendations.planners.placing.reports import Comparison, PendingReport
from recommendations.planners.rebalance.plan import Basis, RebalanceOptions, RebalancePlan
from recommendations.scheduler.policies import Choices, choices_from
from recommendations.scheduling import answers, settings
from recommendations.scheduling.answers import Dated, Progress

T = TypeVar("T")
Name = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9._:-]{0,253}$")]


class FitRequest(Size, frozen=True, kw_only=True):
    manifests: Annotated[str, msgspec.Meta(description="YAML or JSON, instead of a size.")] = ""
    namespace: Name = "default"


class PodRequest(msgspec.Struct, forbid_unknown_fields=True):
    namespace: Name
    pod: Name


class BasisSerializer(serializers.Serializer[Any]):
    by = serializers.ChoiceField(get_args(Basis), required=False)


def latest(progress: Progress[T]) -> Response:
    if progress.dated is None:
        error = progress.job.error if progress.job else ""
        raise NotFound(error or "There is no answer yet. One is worked out after every poll.")
    return Response(progress.dated)


class Rebalance(Endpoint):
    @extend_schema(parameters=[BasisSerializer], responses={200: schema_of(Dated[RebalancePlan])})
    def get(self, request: Request, cluster: str) -> Response:
        """The plan made after the last poll."""
        shown = self.cluster("cluster")
        by = self.validated(BasisSerializer).get("by") or settings.rebalance_options_of(shown).by
        return latest(answers.hourly_rebalance(self.user, shown, by))

    @extend_schema(request=body(RebalanceOptions), responses=ACCEPTED)
    def post(self, request: Request, cluster: str) -> Response:
        """Plan once with other options. Nothing is evicted."""
        shown = self.cluster("cluster")
        return accepted(
            answers.ask_rebalance(self.user, shown, msgspec.convert(request.data, RebalanceOptions))
        )


class RebalanceSettings(Endpoint):
    @extend_schema(responses={200: schema_of(RebalanceOptions)})
    def get(self, request: Request, cluster: str) -> Response:
        """The options of the hourly plans."""
        return Response(settings.rebalance_options_of(self.cluster("cluster")))

    @extend_schema(request=body(RebalanceOptions), responses={200: schema_of(RebalanceOptions)})
    def put(self, request: Request, cluster: str) -> Response:
        """Replace them, and plan again."""
        shown = self.cluster("admin")
        settings.set_rebalance_options(shown, msgspec.convert(request.data, RebalanceOptions), self.user)
        return self.get(request, cluster)


class Fit(Endpoint):
    @extend_schema(request=body(FitRequest), responses=ACCEPTED)
    def post(self, request: Request, cluster: str) -> Response:
        """Will these manifests, or replicas of this size, fit?"""
        shown, asked = self.cluster("cluster"), msgspec.convert(request.data, FitRequest)
        size = Size(**{name: getattr(asked, name) for name in Size.__struct_fields__})
        return accepted(answers.ask_fit(self.user, shown, asked.manifests, size, asked.namespace))


class Losses(Endpoint):
    @extend_schema(responses={200: schema_of(Dated[LossReport])})
    def get(self, request: Request, cluster: str) -> Response:
        """What losing each node and each zone would do."""
        return latest(answers.hourly(self.user, self.cluster("cluster"), "loss", LossReport))


class Pending(Endpoint):
    @extend_schema(responses={200: schema_of(Dated[PendingReport])})
    def get(self, request: Request, cluster: str) -> Response:
        """Why each Pending pod has no node."""
        return latest(answers.hourly(self.user, self.cluster("cluster"), "pending", PendingReport))

    @extend_schema(request=body(PodRequest), responses=ACCEPTED)
    def post(self, request: Request, cluster: str) -> Response:
        """What the scheduler makes of any one pod, with every node named."""
        shown, asked = self.cluster("cluster"), msgspec.convert(request.data, PodRequest)
        return accepted(answers.ask_about_pod(self.user, shown, asked.namespace, asked.pod))


class PolicyComparison(Endpoint):
    @extend_schema(responses={200: schema_of(Dated[Comparison])})
    def get(self, request: Request, cluster: str) -> Response:
        """How each policy would fill the nodes."""
        return latest(answers.hourly(self.user, self.cluster("cluster"), "policies", Comparison))


class PolicySettings(Endpoint):
    @extend_schema(responses={200: schema_of(Choices)})
    def get(self, request: Request, cluster: str) -> Response:
        """The policy that the simulator assumes for each scheduler name."""
        return Response(settings.choices_of(self.cluster("cluster")))

    @extend_schema(request=body(Choices), responses={200: schema_of(Choices)})
    def put(self, request: Request, cluster: str) -> Response:
        """Replace them, and run the planners again. The cluster itself is not changed."""
        shown = self.cluster("admin")
        settings.set_policies(shown, choices_from(request.data), self.user)
        return self.get(request, cluster)


of_cluster = [
    path("rebalance/", Rebalance.as_view(), name="rebalance"),
    path("rebalance/settings/", RebalanceSettings.as_view(), name="rebalance-settings"),
    path("fit/", Fit.as_view(), name="fit"),
    path("loss/", Losses.as_view(), name="loss"),
    path("pending/", Pending.as_view(), name="pending"),
    path("policies/", PolicyComparison.as_view(), name="policies"),
    path("policies/settings/", PolicySettings.as_view(), name="policy-settings"),
]
urlpatterns = [path("clusters/<str:cluster>/", include(of_cluster))]
