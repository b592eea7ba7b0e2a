"""Prices, and the cheapest node groups."""

from datetime import timedelta

from monitoring.registry import Area, JobKind, MenuItem
from recommendations.rightscaling import EXPERIMENT, PLANNER

AREA = Area(
    jobs=[
        JobKind(
            PLANNER,
            "Right-scale",
            "recommendations.rightscaling.jobs.hourly",
            "plan",
            deadline=timedelta(minutes=50),
            after_poll=True,
        ),
        JobKind(
            EXPERIMENT,
            "Run an experiment",
            "recommendations.rightscaling.jobs.experiment",
            "plan",
            deadline=timedelta(minutes=20),
        ),
        JobKind(
            "download-prices", "Download a price list", "recommendations.pricing.jobs.download", "collect"
        ),
        JobKind(
            "refresh-prices",
            "Look for price lists to refresh",
            "recommendations.pricing.jobs.refresh_due",
            "collect",
            every=timedelta(hours=1),
        ),
    ],
    menu=[
        MenuItem("Right-scaling", "rightscaling", "Advise", "cluster"),
        MenuItem("Experiments", "experiments", "Plan", "cluster"),
        MenuItem("Sizing calculator", "calculator", "Plan", "cluster"),
        MenuItem("Price lists", "price-lists", "Site", "admin"),
        MenuItem("Size a new cluster", "new-cluster", "Site", "admin"),
    ],
    headlines={"rightscaling": "recommendations.rightscaling.scenarios.headline"},
    pages=["recommendations.views.rightscaling.urls"],
    api=["recommendations.api.prices", "recommendations.api.rightscaling"],
    demo=["recommendations.rightscaling.demo.fill"],
)
