"""The parts of the product, in menu order."""

from guardrails.areas import (
    actions,
    alerts,
    clusters,
    findings,
    operations,
    pages,
    people,
    placement,
    rest,
    rightscaling,
    rightsizing,
    scheduling,
    tenants,
    usage,
)

AREAS = (
    pages.AREA,
    clusters.AREA,
    findings.AREA,
    usage.AREA,
    rightsizing.AREA,
    scheduling.AREA,
    rightscaling.AREA,
    tenants.AREA,
    placement.AREA,
    actions.AREA,
    people.AREA,
    alerts.AREA,
    operations.AREA,
    rest.AREA,
)
