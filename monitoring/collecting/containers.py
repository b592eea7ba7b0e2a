"""The rows of the ratios page."""

from collections.abc import Iterator
from typing import Any

from monitoring.kube.snapshot import Snapshot


def container_rows(snapshot: Snapshot) -> Iterator[dict[str, Any]]:
    """Every field of the `Container` model but its cluster, in one order."""
    return iter(())
