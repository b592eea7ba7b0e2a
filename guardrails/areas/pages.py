"""The pages that show what is."""

from monitoring.registry import Area, MenuItem

AREA = Area(
    menu=[
        MenuItem("Overview", "cluster", "Observe"),
        MenuItem("Findings", "findings", "Observe"),
        MenuItem("Nodes", "nodes", "Observe", "cluster"),
        MenuItem("Namespaces", "namespaces", "Observe"),
        MenuItem("Workloads", "workloads", "Observe"),
        MenuItem("Limit ratios", "ratios", "Observe"),
        MenuItem("Runtimes", "runtimes", "Observe"),
        MenuItem("Poll history", "polls", "Manage", "cluster"),
        MenuItem("Settings", "cluster-settings", "Manage", "admin"),
        MenuItem("Add a cluster", "cluster-add", "Site", "admin"),
    ],
    headlines={
        "rightsizing": "recommendations.headlines.rightsizing",
        "rebalance": "recommendations.headlines.rebalance",
        "schedules": "recommendations.headlines.staggering",
    },
    pages=["guardrails.pages", "monitoring.views.urls"],
)
