"""The guardrails on nodes, containers, pods and runtimes."""

from monitoring.checks import (
    burst_risk,
    hanging_pod,
    idle_runtime,
    limit_ratio,
    missing_requests,
    node_condition,
    node_imbalance,
    node_overload,
    scale_down_blocked,
    unbounded_memory,
)
from monitoring.checks.facts import RuntimeActivity
from monitoring.registry import Area

AREA = Area(
    checks=[
        node_overload.CHECK,
        node_condition.CHECK,
        node_imbalance.CHECK,
        scale_down_blocked.CHECK,
        burst_risk.CHECK,
        limit_ratio.CHECK,
        missing_requests.CHECK,
        unbounded_memory.CHECK,
        idle_runtime.CHECK,
        hanging_pod.CHECK,
    ],
    facts={RuntimeActivity: "monitoring.collecting.runtimes.recorded_activity"},
)
