"""The answers that the overview pages lead with."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint
from monitoring.api.schema import results_of, schema_of
from monitoring.web.load import PoolLoad, pool_loads
from monitoring.web.overview import Fleet, Overview, cluster_overview, fleet_overview


class FleetOverview(Endpoint):
    @extend_schema(responses={200: schema_of(Fleet)})
    def get(self, request: Request) -> Response:
        """Every cluster's load and worst finding, the most troubled first."""
        return Response(fleet_overview(self.user))


class ClusterOverview(Endpoint):
    @extend_schema(responses={200: schema_of(Overview)})
    def get(self, request: Request, cluster: str) -> Response:
        """What to fix first, and what could not be judged."""
        return Response(cluster_overview(self.user, self.cluster()))


class PoolLoads(Endpoint):
    @extend_schema(responses={200: results_of(PoolLoad)})
    def get(self, request: Request, cluster: str) -> Response:
        """How full each pool is."""
        return Response({"results": pool_loads(self.user, self.cluster("cluster")), "next": None})
