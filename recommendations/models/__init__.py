from recommendations.models.actions import Action, ActionSettings, ActionStep, AuditEntry, Service, StopNotice
from recommendations.models.layout import Layout
from recommendations.models.price_list import ClusterPrices, PriceList
from recommendations.models.recommendation import Recommendation
from recommendations.models.scenario import CheckedWindow, HourlyPlan, Scenario, SizePreset
from recommendations.models.scheduling_settings import SchedulingSettings
from recommendations.models.sizing_profile import SizingProfile
from recommendations.models.tenants import Statement, StatementLine, TenantReport

__all__ = [
    "Action",
    "ActionSettings",
    "ActionStep",
    "AuditEntry",
    "CheckedWindow",
    "ClusterPrices",
    "HourlyPlan",
    "Layout",
    "PriceList",
    "Recommendation",
    "Scenario",
    "SchedulingSettings",
    "Service",
    "SizePreset",
    "SizingProfile",
    "Statement",
    "StatementLine",
    "StopNotice",
    "TenantReport",
]
