"""Tenants: what they take and cost, and their quotas."""

from monitoring.registry import Area, JobKind, MenuItem
from recommendations import tenants
from recommendations.planners.quotas import checks
from recommendations.planners.quotas.bounds import TenantNamespaces

AREA = Area(
    checks=[checks.NO_QUOTA, checks.NEAR_QUOTA, checks.OVERCOMMIT],
    jobs=[
        JobKind(
            tenants.JOB,
            "Add up tenants' costs",
            "recommendations.tenants.job.tenants_job",
            "plan",
            after_poll=True,
        )
    ],
    facts={TenantNamespaces: "recommendations.tenants.managing.tenant_namespaces"},
    menu=[
        MenuItem("Tenants", "tenants", "Observe"),
        MenuItem("Statements", "statements", "Observe"),
        MenuItem("Quotas", "quotas", "Advise"),
    ],
    pages=["recommendations.views.tenants.urls"],
    api=["recommendations.api.tenants"],
    demo=["recommendations.tenants.demo.add_tenants"],
)
