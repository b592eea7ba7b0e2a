"""Advice on requests and limits."""

from monitoring.registry import Area

AREA = Area()
