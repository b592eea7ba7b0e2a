"""The parts that all of the demo's manifests have."""

import uuid
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]


def stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def manifest(api_version: str, kind: str, namespace: str, name: str, metadata: Json, **body: object) -> Json:
    identity = {"name": name, "uid": str(uuid.uuid5(uuid.NAMESPACE_URL, f"demo/{kind}/{namespace}/{name}"))}
    if namespace:
        identity["namespace"] = namespace
    return {"apiVersion": api_version, "kind": kind, "metadata": identity | metadata, **body}


def owned_by(owner: Json | None) -> Json:
    if owner is None:
        return {}
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
    return {"ownerReferences": [reference | {key: owner["metadata"][key] for key in ("name", "uid")}]}


def condition(type: str, status: str, since: datetime, reason: str = "", message: str = "") -> Json:
    return {
        "type": type,
        "status": status,
        "lastTransitionTime": stamp(since),
        "reason": reason,
        "message": message,
    }


def among(key: str, value: str) -> Json:
    return {"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}


def amounts(cpu_m: int, memory_mib: int) -> dict[str, str]:
    """Leaves out what is 0."""
    return ({"cpu": f"{cpu_m}m"} if cpu_m else {}) | ({"memory": f"{memory_mib}Mi"} if memory_mib else {})
