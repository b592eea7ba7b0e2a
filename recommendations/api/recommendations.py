"""Every planner's recommendations."""

from django.db.models import F
from django.urls import path
from rest_framework import serializers

from monitoring.api.base import RowSerializer, VisibleDetail, VisibleList
from recommendations.filters import StatusFilter
from recommendations.models import Recommendation


class RecommendationSerializer(RowSerializer[Recommendation]):
    payload = serializers.JSONField(
        help_text="The planner's result with its evidence; its shape depends on the planner."
    )

    class Meta:
        model = Recommendation
        fields = [
            *("id", "cluster", "planner", "status", "kind", "namespace", "name", "aspect", "summary"),
            *("cpu_freed_m", "memory_freed_bytes", "worth_usd_per_month", "saving_usd_per_month"),
            *("payload", "inputs_at", "updated_at"),
        ]


class RecommendationList(VisibleList[Recommendation]):
    """Open recommendations, the most valuable first; then done and declined ones."""

    queryset = Recommendation.objects.order_by("-status", F("worth_usd_per_month").desc(nulls_last=True))
    serializer_class = RecommendationSerializer
    filterset_class = StatusFilter


class RecommendationDetail(VisibleDetail[Recommendation]):
    """One recommendation."""

    queryset = Recommendation.objects.all()
    serializer_class = RecommendationSerializer


urlpatterns = [
    path("recommendations/", RecommendationList.as_view(), name="recommendations"),
    path("recommendations/<int:pk>/", RecommendationDetail.as_view(), name="recommendation"),
]
