"""Connecting, polling and showing clusters."""

from monitoring.registry import Area

AREA = Area()
