"""Alert rules, channels, the log of messages, and the caller's own mail. `me/` switches the digest."""

from typing import Any, get_args

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.accounts.scopes import require_some_cluster
from monitoring.alerts import channels, coverage, recipients, rules, trials
from monitoring.alerts.delivery import Message
from monitoring.api.base import Endpoint, SiteRows, VisibleList, VisibleRows
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.api.listing import Ordering
from monitoring.api.schema import schema_of
from monitoring.checks.base import Severity
from monitoring.models import AlertRule, Channel, Delivery, Subscription
from monitoring.models.alerts import State


def _names(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=False, help_text=help_text)


class AlertRuleSerializer(serializers.Serializer[AlertRule]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(required=False, help_text="Unique. Needed for a new rule.")
    enabled = serializers.BooleanField(required=False)
    cluster = serializers.CharField(required=False, allow_null=True, help_text="Null is all clusters.")
    tenant = serializers.CharField(required=False, allow_null=True, help_text="Null is the whole cluster.")
    checks = _names("Empty is all checks.")
    severity = serializers.ChoiceField(list(map(str, Severity)), required=False, help_text="The least.")
    schedule = serializers.ChoiceField(AlertRule.Schedule.values, required=False)
    minutes_between = serializers.IntegerField(required=False, help_text="The rate cap of `at-once`.")
    users = _names("Usernames. Each is told only what they may see.")
    channels = _names("Each is told all that the rule covers.")

    def to_representation(self, instance: AlertRule) -> dict[str, Any]:
        return {"id": instance.pk} | rules.fields_of(instance)


class AlertRuleDetailSerializer(AlertRuleSerializer):
    unreached = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="Why any of its users gets nothing."
    )

    def to_representation(self, instance: AlertRule) -> dict[str, Any]:
        return super().to_representation(instance) | {"unreached": coverage.unreached(instance)}


class ChannelSerializer(serializers.Serializer[Channel]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(required=False)
    kind = serializers.ChoiceField(Channel.Kind.values, required=False)
    url = serializers.CharField(required=False, write_only=True, help_text="Never returned.")
    time_zone = serializers.CharField(required=False)


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    rule = serializers.CharField(allow_null=True)
    user = serializers.CharField(allow_null=True)
    channel = serializers.CharField(allow_null=True)
    state = serializers.ChoiceField(get_args(State))

    class Meta:
        model = Delivery
        fields = [
            *("id", "rule", "user", "channel", "subject", "is_test", "state", "attempts", "error"),
            *("created_at", "due_at", "sent_at"),
        ]


class SubscriptionSerializer(serializers.Serializer[Subscription]):
    id = serializers.IntegerField(read_only=True)
    rule = serializers.CharField(read_only=True)
    muted = serializers.BooleanField()


class RuleRows(VisibleRows[AlertRule]):
    queryset = rules.with_recipients(AlertRule.objects.order_by("name"))
    serializer_class = AlertRuleSerializer


class RuleList(RuleRows, generics.ListAPIView[AlertRule]):
    """The alert rules of the clusters that you administer."""

    @extend_schema(responses={201: AlertRuleSerializer})
    def post(self, request: Request) -> Response:
        """Add a rule. Only a site admin can leave out the cluster."""
        require_some_cluster(self.user)
        rule = rules.save(self.validated(AlertRuleSerializer), by=self.user)
        return Response(AlertRuleSerializer(rule).data, status.HTTP_201_CREATED)


class RuleDetail(RuleRows, generics.RetrieveDestroyAPIView[AlertRule]):
    """One alert rule."""

    serializer_class = AlertRuleDetailSerializer
    filter_backends = ()

    @extend_schema(request=AlertRuleSerializer, responses=AlertRuleSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Change the given fields."""
        before = self.get_object()
        rule = rules.save(self.validated(AlertRuleSerializer), before, by=self.user)
        return Response(AlertRuleSerializer(rule).data)


class RuleMessage(RuleRows):
    filter_backends = ()

    @extend_schema(responses={200: schema_of(Message)})
    def get(self, request: Request, pk: int) -> Response:
        """The rule's first message, as it would go to you now."""
        return Response(trials.preview(self.user, self.get_object()).as_message())

    @extend_schema(request=None, responses=ACCEPTED)
    def post(self, request: Request, pk: int) -> Response:
        """Send it as a test, to you and to the rule's channels."""
        return accepted(trials.try_rule(self.get_object(), self.user))


class ChannelRows(SiteRows[Channel]):
    queryset = Channel.objects.order_by("name")
    serializer_class = ChannelSerializer


class ChannelList(ChannelRows, generics.ListAPIView[Channel]):
    """Slack, Teams and webhook destinations."""

    @extend_schema(responses={201: ChannelSerializer})
    def post(self, request: Request) -> Response:
        """Add a channel. It needs a name, a kind and a URL."""
        channel = channels.save(self.validated(ChannelSerializer))
        return Response(ChannelSerializer(channel).data, status.HTTP_201_CREATED)


class ChannelDetail(ChannelRows, generics.RetrieveAPIView[Channel]):
    """One channel."""

    def patch(self, request: Request, pk: int) -> Response:
        """Change the given fields."""
        channel = channels.save(self.validated(ChannelSerializer), self.get_object())
        return Response(ChannelSerializer(channel).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Remove a channel that no rule uses."""
        channels.remove(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class ChannelTest(ChannelRows):
    @extend_schema(request=None, responses=ACCEPTED)
    def post(self, request: Request, pk: int) -> Response:
        """Send a test message."""
        return accepted(trials.try_channel(self.get_object(), self.user))


class DeliveryList(VisibleList[Delivery]):
    """The last 30 days' messages: yours, and those of the rules that you administer."""

    queryset = Delivery.objects.select_related("rule", "user", "channel").defer("message").order_by("-pk")
    serializer_class = DeliverySerializer
    cluster_lookup = "rule__cluster__name"


class OwnSubscriptions(Endpoint, generics.GenericAPIView[Subscription]):
    queryset = Subscription.objects.none()
    serializer_class = SubscriptionSerializer
    filter_backends = (Ordering,)

    def get_queryset(self) -> QuerySet[Subscription]:
        return recipients.own_rules(self.user)


class SubscriptionList(OwnSubscriptions, generics.ListAPIView[Subscription]):
    """The rules that mail you."""


class SubscriptionDetail(OwnSubscriptions):
    def put(self, request: Request, pk: int) -> Response:
        """Unsubscribe, or subscribe again."""
        rule_id = self.get_object().rule_id
        recipients.set_subscribed(self.user.pk, rule_id, not self.validated(SubscriptionSerializer)["muted"])
        return Response(SubscriptionSerializer(self.get_object()).data)


class Digest(Endpoint):
    @extend_schema(responses={200: schema_of(Message)})
    def get(self, request: Request) -> Response:
        """What your digest would say now."""
        return Response(trials.preview(self.user).as_message())

    @extend_schema(request=None, responses=ACCEPTED)
    def post(self, request: Request) -> Response:
        """Mail yourself a copy now. The daily one still comes."""
        return accepted(trials.try_digest(self.user))


urlpatterns = [
    path("alert-rules/", RuleList.as_view(), name="alert-rules"),
    path("alert-rules/<int:pk>/", RuleDetail.as_view(), name="alert-rule"),
    path("alert-rules/<int:pk>/message/", RuleMessage.as_view(), name="alert-rule-message"),
    path("channels/", ChannelList.as_view(), name="channels"),
    path("channels/<int:pk>/", ChannelDetail.as_view(), name="channel"),
    path("channels/<int:pk>/test/", ChannelTest.as_view(), name="channel-test"),
    path("deliveries/", DeliveryList.as_view(), name="deliveries"),
    path("me/digest/", Digest.as_view(), name="digest"),
    path("me/subscriptions/", SubscriptionList.as_view(), name="subscriptions"),
    path("me/subscriptions/<int:pk>/", SubscriptionDetail.as_view(), name="subscription"),
]
