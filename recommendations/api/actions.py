"""Actions, their settings, services and the audit log."""

from typing import Any

import msgspec
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers, status
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint, RowSerializer, VisibleDetail, VisibleList
from monitoring.api.listing import Ordering
from monitoring.api.schema import results_of, schema_of
from monitoring.models import Runtime
from recommendations.actions import auto_stop, commands, gate
from recommendations.actions.filters import ActionFilter, AuditFilter
from recommendations.actions.requests import AnyRequest, StopRuntime, Undo, parse_request
from recommendations.actions.rules import Rules, rules_of, set_rules
from recommendations.api.bodies import listed
from recommendations.api.downloads import DownloadEndpoint
from recommendations.models import Action, ActionStep, AuditEntry, StopNotice
from recommendations.services import managing
from recommendations.services.definition import ServiceSpec
from recommendations.services.managing import ServiceView


class StepSerializer(serializers.ModelSerializer[ActionStep]):
    state = serializers.CharField(help_text=", ".join(ActionStep.State.values))
    warnings = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = ActionStep
        fields = ["position", "namespace", "kind", "name", "text", "warnings", "state", "note", "finished_at"]


class ActionSummarySerializer(RowSerializer[Action]):
    state = serializers.CharField(help_text=", ".join(Action.State.values))
    pending = serializers.BooleanField(source="is_pending")

    class Meta:
        model = Action
        fields = [
            *("id", "cluster", "kind", "title", "request", "state", "pending", "outcome"),
            *("requested_by", "confirmed_by", "created_at", "confirmed_at", "finished_at"),
        ]


class ActionSerializer(ActionSummarySerializer):
    steps = StepSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField())
    cannot_confirm = serializers.SerializerMethodField()

    class Meta(ActionSummarySerializer.Meta):
        fields = [*ActionSummarySerializer.Meta.fields, "warnings", "phrase", "cannot_confirm", "steps"]

    def get_cannot_confirm(self, action: Action) -> str:
        """Why it can't be confirmed now; empty if it can."""
        return gate.why_not_confirm(action)


class ConfirmationSerializer(serializers.Serializer[None]):
    phrase = serializers.CharField(
        default="", allow_blank=True, help_text="The action's `phrase`, if it has one."
    )


_ACCEPTED = {status.HTTP_202_ACCEPTED: ActionSerializer}


def _accepted(action: Action) -> Response:
    location = reverse("api:action", args=[action.pk])
    return Response(ActionSerializer(action).data, status.HTTP_202_ACCEPTED, headers={"Location": location})


class Proposals(Endpoint):
    @extend_schema(request={"application/json": schema_of(AnyRequest)}, responses=_ACCEPTED)
    def post(self, request: Request, cluster: str) -> Response:
        """Preview an action. Read it until it is no longer pending, then confirm it. This writes nothing."""
        return _accepted(gate.propose(self.user, self.cluster(), parse_request(request.data)))


class ActionList(VisibleList[Action]):
    """Previews and runs, the newest first."""

    queryset = Action.objects.order_by("-pk")
    serializer_class = ActionSummarySerializer
    filterset_class = ActionFilter


class ActionDetail(VisibleDetail[Action]):
    """An action with its steps, their warnings and their progress."""

    queryset = Action.objects.all()
    serializer_class = ActionSerializer


class OneAction(Endpoint):
    def shown(self) -> Action:
        return get_object_or_404(Action.objects.visible_to(self.user), pk=self.kwargs["pk"])


class Confirmation(OneAction):
    @extend_schema(request=ConfirmationSerializer, responses=_ACCEPTED)
    def post(self, request: Request, pk: int) -> Response:
        """Carry out a previewed action. Sending this twice acts once."""
        gate.confirm(self.user, action := self.shown(), self.validated(ConfirmationSerializer)["phrase"])
        return _accepted(action)


class Cancellation(OneAction):
    @extend_schema(request=None, responses=ActionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Discard a preview, or stop a run before its next write."""
        gate.cancel(self.user, action := self.shown())
        return Response(ActionSerializer(action).data)


class Undoing(OneAction):
    @extend_schema(request=None, responses=_ACCEPTED)
    def post(self, request: Request, pk: int) -> Response:
        """Preview the undo of an action. The answer is a new action, to be confirmed."""
        action = self.shown()
        return _accepted(gate.propose(self.user, action.cluster, Undo(of=action.pk)))


class ActionExport(OneAction, DownloadEndpoint):
    @extend_schema(
        parameters=[OpenApiParameter("form", str, "path", enum=commands.ByHand._fields)],
        responses={(200, "text/plain"): OpenApiTypes.STR},
    )
    def get(self, request: Request, pk: int, form: str) -> HttpResponseBase:
        """The steps as kubectl commands, a patch for git, or the commands that undo them."""
        return commands.export(self.shown(), form)


class AuditSerializer(serializers.ModelSerializer[AuditEntry]):
    cluster = serializers.CharField(source="cluster_name")
    action = serializers.IntegerField(source="action_number", allow_null=True)
    # Not as nullable: that is written as one of "anything" and "null", and null would be both.
    before = serializers.JSONField(help_text="Null if there was nothing.")
    after = serializers.JSONField(help_text="Null if nothing is left.")

    class Meta:
        model = AuditEntry
        fields = [
            "id",
            "cluster",
            "at",
            "who",
            "action",
            "what",
            "subject",
            "before",
            "after",
            "outcome",
            "detail",
        ]


class AuditList(VisibleList[AuditEntry]):
    """Who did what, with the values before and after, the newest first. Nothing edits or deletes these."""

    queryset = AuditEntry.objects.order_by("-pk")
    serializer_class = AuditSerializer
    filterset_class = AuditFilter
    cluster_lookup = "cluster_name"  # entries outlive their cluster


class Settings(Endpoint):
    @extend_schema(responses={200: schema_of(Rules)})
    def get(self, request: Request, cluster: str) -> Response:
        """Whether actions may write, their caps, and where idle runtimes are stopped."""
        return Response(rules_of(self.cluster("cluster")))

    @extend_schema(request={"application/json": schema_of(Rules)}, responses={200: schema_of(Rules)})
    def patch(self, request: Request, cluster: str) -> Response:
        """Change the given settings."""
        shown = self.cluster("admin")
        values = msgspec.to_builtins(rules_of(shown)) | dict(request.data)
        set_rules(shown, msgspec.convert(values, Rules), self.user)
        return Response(rules_of(shown))


class Services(Endpoint):
    @extend_schema(operation_id="clusters_services_list", responses={200: results_of(ServiceView)})
    def get(self, request: Request, cluster: str) -> Response:
        """The services, ranked by what quiescing each would free."""
        return listed(managing.services_of(self.user, self.cluster("cluster")))


class OneService(Endpoint):
    @extend_schema(responses={200: schema_of(ServiceView)})
    def get(self, request: Request, cluster: str, name: str) -> Response:
        """A service's definition and load."""
        return Response(managing.service_named(self.user, self.cluster("cluster"), name))

    @extend_schema(
        request={"application/json": schema_of(ServiceSpec)}, responses={200: schema_of(ServiceView)}
    )
    def put(self, request: Request, cluster: str, name: str) -> Response:
        """Define a service, or replace its definition."""
        managing.save(self.cluster("admin"), name, msgspec.convert(request.data, ServiceSpec), self.user)
        return self.get(request, cluster, name)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, cluster: str, name: str) -> Response:
        """Forget a service. Its workloads stay as they are."""
        managing.remove(get_object_or_404(self.cluster("admin").services, name=name), self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class ServiceMembers(Endpoint):
    @extend_schema(responses={200: results_of(managing.Member)})
    def get(self, request: Request, cluster: str, name: str) -> Response:
        """The workloads that the service's definition matches."""
        shown = self.cluster("cluster")
        spec = managing.service_named(self.user, shown, name).definition
        return listed(managing.members_of(self.user, shown, spec))


class StopNoticeSerializer(serializers.ModelSerializer[StopNotice]):
    namespace = serializers.CharField(source="runtime.namespace")
    name = serializers.CharField(source="runtime.name")
    owner = serializers.CharField(source="runtime.owner")

    class Meta:
        model = StopNotice
        fields = ["runtime", "namespace", "name", "owner", "warned_at", "stop_at", "kept_until", "error"]


class StopNotices(Endpoint, generics.ListAPIView[StopNotice]):
    """Idle runtimes on their way to an automatic stop, and those that were kept running."""

    queryset = StopNotice.objects.none()
    serializer_class = StopNoticeSerializer
    filter_backends = (Ordering,)

    def get_queryset(self) -> Any:
        notices = StopNotice.objects.filter(runtime__cluster=self.cluster("admin"))
        return notices.select_related("runtime").order_by("stop_at")


class KeepRunning(Endpoint):
    @extend_schema(request=None, responses=StopNoticeSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Put off a runtime's automatic stop for a day, as the link in its owner's mail does."""
        runtime = get_object_or_404(Runtime.objects.visible_to(self.user), pk=pk)
        if not gate.is_allowed(self.user, runtime.cluster, StopRuntime(**runtime.ref._asdict())):
            raise PermissionDenied("Only those who may stop a runtime can keep it running.")
        auto_stop.keep_running(runtime)
        return Response(StopNoticeSerializer(runtime.stop_notice).data)


urlpatterns = [
    path("actions/", ActionList.as_view(), name="actions"),
    path("actions/<int:pk>/", ActionDetail.as_view(), name="action"),
    path("actions/<int:pk>/confirm/", Confirmation.as_view(), name="action-confirm"),
    path("actions/<int:pk>/cancel/", Cancellation.as_view(), name="action-cancel"),
    path("actions/<int:pk>/undo/", Undoing.as_view(), name="action-undo"),
    path("actions/<int:pk>/export/<str:form>/", ActionExport.as_view(), name="action-export"),
    path("audit/", AuditList.as_view(), name="audit"),
    path("clusters/<str:cluster>/actions/", Proposals.as_view(), name="action-propose"),
    path("clusters/<str:cluster>/actions/settings/", Settings.as_view(), name="action-settings"),
    path("clusters/<str:cluster>/services/", Services.as_view(), name="services"),
    path("clusters/<str:cluster>/services/<str:name>/", OneService.as_view(), name="service"),
    path(
        "clusters/<str:cluster>/services/<str:name>/workloads/",
        ServiceMembers.as_view(),
        name="service-workloads",
    ),
    path("clusters/<str:cluster>/stop-notices/", StopNotices.as_view(), name="stop-notices"),
    path("runtimes/<int:pk>/keep-running/", KeepRunning.as_view(), name="keep-running"),
]
