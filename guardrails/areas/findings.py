"""The guardrails on nodes, containers, pods and runtimes."""

from monitoring.registry import Area

AREA = Area()
