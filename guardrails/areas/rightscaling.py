"""Prices, and the cheapest node groups."""

from monitoring.registry import Area

AREA = Area()
