"""Answers from the scheduling simulator."""

from monitoring.registry import Area

AREA = Area()
