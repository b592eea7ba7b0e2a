"""Filters that the pages and endpoints of actions share."""

from django import forms
from django_filters import ChoiceFilter, NumberFilter

from monitoring.filters import Among, ClusterRowFilter, Exact, Search
from recommendations.models import Action


class ActionFilter(ClusterRowFilter):
    q = Search("title", "requested_by", "outcome")
    kind = Among(label="Kind")
    state = ChoiceFilter(label="State", choices=Action.State.choices, empty_label="Any state")


class AuditFilter(ClusterRowFilter):
    cluster = Exact("cluster_name", label="Cluster")
    q = Search("what", "subject", "detail")
    who = Among(label="User")
    outcome = Among(label="Outcome")
    action = NumberFilter("action_number", min_value=0, max_value=2**63 - 1, widget=forms.HiddenInput)
