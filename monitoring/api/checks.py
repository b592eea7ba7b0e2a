"""Each cluster's thresholds and exemptions."""

from dataclasses import dataclass
from typing import Any

import msgspec
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring import registry
from monitoring.api.base import Endpoint
from monitoring.api.schema import results_of, schema_of
from monitoring.checks.base import Check
from monitoring.collecting.clusters import configure_check
from monitoring.models import Cluster


@dataclass(frozen=True)
class ConfiguredCheck:
    name: str
    title: str
    summary: str
    settings: dict[str, Any]
    settings_schema: dict[str, Any]


def _configured(cluster: Cluster, check: Check[Any]) -> ConfiguredCheck:
    settings = msgspec.to_builtins(cluster.settings_of(check))
    return ConfiguredCheck(check.name, check.title, check.summary, settings, schema_of(check.settings))


class CheckList(Endpoint):
    @extend_schema(operation_id="clusters_checks_list", responses={200: results_of(ConfiguredCheck)})
    def get(self, request: Request, cluster: str) -> Response:
        """Every check with its settings, and their JSON schema with descriptions and defaults."""
        shown = self.cluster("admin")
        return Response(
            {"results": [_configured(shown, check) for check in registry.checks().values()], "next": None}
        )


@extend_schema(responses={200: schema_of(ConfiguredCheck)})
class CheckSettings(Endpoint):
    def get(self, request: Request, cluster: str, check: str) -> Response:
        """One check with its settings."""
        return Response(_configured(*self._subject()))

    @extend_schema(request=OpenApiTypes.OBJECT)
    def patch(self, request: Request, cluster: str, check: str) -> Response:
        """Change the given settings, and run the checks again."""
        return self._save(_configured(*self._subject()).settings | dict(request.data))

    @extend_schema(request=OpenApiTypes.OBJECT)
    def put(self, request: Request, cluster: str, check: str) -> Response:
        """Replace the settings. Those left out return to their defaults."""
        return self._save(dict(request.data))

    def _subject(self) -> tuple[Cluster, Check[Any]]:
        cluster, checks = self.cluster("admin"), registry.checks()
        if self.kwargs["check"] not in checks:
            raise NotFound(f"There is no such check. Choose from {', '.join(checks)}.")
        return cluster, checks[self.kwargs["check"]]

    def _save(self, values: dict[str, Any]) -> Response:
        cluster, check = self._subject()
        configure_check(cluster, check, msgspec.convert(values, check.settings), by=self.user)
        return Response(_configured(cluster, check))
