"""Filters that a page and its endpoint share."""

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict
from django_filters import ChoiceFilter, NumberFilter

from monitoring.errors import InputError
from monitoring.filters import Among, ClusterRowFilter, Exact, Search
from recommendations.models import Recommendation


class RecommendationFilter(ClusterRowFilter):
    q = Search("name", "aspect", "namespace", "summary")
    namespace = Among(label="Namespace")
    planner = Exact(label="Planner")
    kind = Exact(label="Kind")
    name = Exact(label="Name")
    id = NumberFilter(min_value=0, max_value=2**63 - 1, widget=forms.HiddenInput)


class StatusFilter(RecommendationFilter):
    status = ChoiceFilter(choices=Recommendation.Status.choices)


def narrowed(rows: QuerySet[Recommendation], query: QueryDict) -> QuerySet[Recommendation]:
    """A filter that can't be read is refused, since ignoring it would export changes nobody asked for."""
    chosen = StatusFilter(query, rows)
    for field, messages in chosen.errors.items():
        raise InputError(f"{field}: {' '.join(messages)}")
    matching: QuerySet[Recommendation] = chosen.qs
    return matching
